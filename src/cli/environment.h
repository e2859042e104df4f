/* The variables that lead a program to Heddle's libraries, and those to the command. */
#pragma once

#include "base/error.h"

/* Sets them in this process, for its children to inherit. */
bool environment_prepare(const char *session_name, Error *error);
