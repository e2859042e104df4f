/* The earlier accesses to an allocation, or to a work-group's shared memory, that a later one may race with.
 *
 * As long as none can conflict with another, as when all are reads, they only go into a log. Most logs are
 * dropped unread, at a barrier or a launch's end. Otherwise each unit of memory has cells that name its last
 * plain write, two of its strong writes and two of its reads. */
#pragma once

#include "exec/footprint.h"
#include "tools/check/races/clocks.h"
#include "tools/check/races/sites.h"

/* One warp's access. */
typedef struct {
    uint32_t group; /* numbered across launches */
    Tick time;
    Tick barrier; /* of its work-group's last whole barrier */
    uint32_t pc;
    uint8_t warp, role;
    bool is_narrow;  /* strong only within its work-group */
    bool is_async;   /* made by the warp's copies, not by its threads */
    uint16_t copier; /* of a bulk copy, its clock's key within the work-group; otherwise 0 */
    /* A store of machine code may prove to be a flag's, so it keeps what it would release. */
    Tick drained;
    Clock *known;
} Event;

/* An event's number, above a lane's. */
typedef uint32_t Cell;
enum { CELL_LANE_BITS = 6 };
static inline unsigned cell_lane(Cell cell) { return cell % MAX_LANES; }

typedef enum { PLANE_WRITE, PLANE_UPDATE, PLANE_OLD_UPDATE, PLANE_READ, PLANE_OLD_READ, PLANE_COUNT } Plane;

/* What has been released through a word, to one work-group or to all. */
typedef struct {
    uint64_t word;
    uint32_t audience; /* 0 for an empty slot */
    Clock *clock;
} Flag;

typedef struct Area {
    Address base;
    uint64_t size;
    uint64_t serial; /* its region's, or 0 for shared memory */
    unsigned warp_size;
    bool is_lockstep;

    unsigned roles; /* a mask of those in its log and its cells */
    LIST(uint8_t) log;

    unsigned shift; /* a unit has 2^shift bytes: no access has been finer */
    /* While every access is a whole warp's to an aligned row of this many bytes a lane, a unit is a row. Its
     * cells then stand for every lane. */
    unsigned row_bytes;
    unsigned live_planes; /* a mask */
    Cell *planes[PLANE_COUNT];
    uint64_t low, high; /* the bytes that cells have been written for lie between these */
    LIST(Event) events;
    uint32_t first_event; /* cells that name an earlier one are empty */
    size_t event_limit;
    uint32_t newest_group; /* no cell below `newest_cell` is this one's, which spares a look at the event */
    Cell newest_cell;
    bool holds_clocks;

    Flag *flags;
    size_t flag_count, flag_slots;
} Area;

/* Decides about the earlier accesses that conflict with a new one. */
typedef struct Judge Judge;
struct Judge {
    /* Returns whether the earlier event's every lane is settled for every lane of the new one. */
    bool (*consider)(Judge *judge, const Event *earlier, unsigned earlier_lane, unsigned lane);
};

Area *area_create(Address base, uint64_t size, uint64_t serial, unsigned warp_size, bool is_lockstep);
void area_destroy(Area *area);

/* Everything so far is ordered before everything to come. */
void area_forget(Area *area);

/* Checks and records the accesses of `lanes`, which are all inside. */
void area_access(Area *area, const Event *event, const Touch *touch, LaneMask lanes, Judge *judge);

/* The last plain write to an address, or NULL. */
Event *area_last_write(Area *area, Address address);

/* `audience` is not 0. The result lasts until the next call, and is NULL if there is none to find. */
Clock **area_flag(Area *area, Address address, uint32_t audience, bool create);
