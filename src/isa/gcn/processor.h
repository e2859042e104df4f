#pragma once

#include "base/processor.h"
