/* Each work-group is a wavefront that runs one of the CASES, on its own State. */
typedef struct {
    uint memory[1024], shared[512], vectors[8][64];
    uint16 scalars;
    ulong mask, padding[23];
} State;

#define EACH_OF_8(X) X(0) X(1) X(2) X(3) X(4) X(5) X(6) X(7)
#define LOAD(n) v.s##n = state->vectors[n][lane];
#define STORE(n) state->vectors[n][lane] = v.s##n;
#define CASE(number, text) "s_cmp_eq_u32 s35, " #number "\n s_cbranch_scc0 2f\n" text "\n s_branch 3f\n 2:\n"

kernel void run(global State *states)
{
    local uint shared[512];
    uint own[16], lane = get_local_id(0), number = __builtin_amdgcn_workgroup_id_x();
    global State *state = states + number;
    uint16 s;
    uint8 v;
    EACH_OF_8(LOAD)
    for (uint at = lane; at < 512; at += 64)
        shared[at] = state->shared[at];
    /* v[8:15] and s[16:31] are the state, s[36:37] points at its memory, and v20 at 64 private bytes. */
    __asm__ volatile("s_mul_i32 s40, s35, %3\n s_add_u32 s36, s40, s48\n s_addc_u32 s37, s49, 0\n"
                     "s_load_dwordx16 s[16:31], s[36:37], %2\n s_load_dwordx2 s[40:41], s[36:37], %2 + 64\n"
                     "s_waitcnt vmcnt(0) lgkmcnt(0)\n s_mov_b32 m0, -1\n s_mov_b64 exec, s[40:41]\n" CASES
                     "3: s_waitcnt vmcnt(0) lgkmcnt(0)\n s_mov_b64 exec, -1\n s_mov_b32 m0, -1"
                     : "+{v[8:15]}"(v), "=&{s[16:31]}"(s)
                     : "n"(__builtin_offsetof(State, scalars)), "n"(sizeof(State)), "{s35}"(number),
                       "{s[48:49]}"(states), "{v20}"(own), "v"(shared)
                     : "memory", "vcc", "scc", "v16", "v17", "v18", "s36", "s37", "s40", "s41", "s42", "s43",
                       "s44", "s45", "s46", "s47");
    for (uint at = lane; at < 512; at += 64)
        state->shared[at] = shared[at];
    EACH_OF_8(STORE)
    state->scalars = s;
}
