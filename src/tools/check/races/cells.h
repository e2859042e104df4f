/* An area's cells, which name the earlier accesses to each of its units, and the events that they name. */
#pragma once

#include "tools/check/races/shadow.h"

void cells_start(Area *area);
void cells_forget(Area *area);
void cells_destroy(Area *area); /* after cells_forget */

/* Checks an access against the cells and records it in them. Without a judge it only records. `is_row` says
 * that a whole warp's lanes follow one another. */
void cells_apply(Area *area, const Event *event, const Address *addresses, LaneMask lanes, unsigned bytes,
                 bool is_row, Judge *judge);
