/* What reaches across lanes: DPP's controls, and the moves that do not work lane by lane. */
#include "isa/gcn/vector/operation.h"

enum { ROW_LANES = 16, BANK_LANES = 4, NO_LANE = -1, BAD_CONTROL = -2 };

/* The lane that `lane` reads. */
static int dpp_source(Processor processor, int control, int lane)
{
    int amount = control % ROW_LANES, place = lane % ROW_LANES, row = lane - place;
    if (control < DPP_ROW_SHL)
        return (lane & ~3) | (control >> 2 * (lane & 3) & 3);
    switch (control - amount) {
    case DPP_ROW_SHL: return place + amount < ROW_LANES ? lane + amount : NO_LANE;
    case DPP_ROW_SHR: return place >= amount ? lane - amount : NO_LANE;
    case DPP_ROW_ROR: return row + (place + ROW_LANES - amount) % ROW_LANES;
    case DPP_ROW_NEWBCAST: return processor == GFX90A ? row + amount : BAD_CONTROL;
    default: break;
    }
    switch (control) {
    case DPP_WAVE_SHL: return lane + 1 < WAVE_LANES ? lane + 1 : NO_LANE;
    case DPP_WAVE_ROL: return (lane + 1) % WAVE_LANES;
    case DPP_WAVE_SHR: return lane > 0 ? lane - 1 : NO_LANE;
    case DPP_WAVE_ROR: return (lane + WAVE_LANES - 1) % WAVE_LANES;
    case DPP_ROW_MIRROR: return lane ^ 15;
    case DPP_ROW_HALF_MIRROR: return lane ^ 7;
    case DPP_ROW_BCAST_15: return row > 0 ? row - 1 : NO_LANE;
    case DPP_ROW_BCAST_31: return lane > 31 ? 31 : NO_LANE;
    default: return BAD_CONTROL;
    }
}

const Shuffle *lower_dpp(Lowering *lowering, const Instruction *instruction)
{
    Shuffle *shuffle = arena_allocate(lowering->arena, 1, sizeof *shuffle);
    shuffle->reads_zero = instruction->dpp.bound_ctrl;
    for (int lane = 0; lane < WAVE_LANES; lane++) {
        int source = dpp_source(lowering->processor, instruction->dpp.control, lane);
        if (source == BAD_CONTROL) {
            fail(lowering->error, ERROR_INVALID, "the processor has no DPP control %#x",
                 instruction->dpp.control);
            return NULL;
        }
        if (source != NO_LANE) {
            shuffle->from[lane] = (uint8_t)source;
            shuffle->sourced |= bit(lane);
        }
        if (instruction->dpp.row_mask >> lane / ROW_LANES &
            instruction->dpp.bank_mask >> lane % ROW_LANES / BANK_LANES & 1)
            shuffle->enabled |= bit(lane);
    }
    return shuffle;
}

/* A scalar has the same word in every lane. */
typedef struct {
    Operand operand;
    bool is_row;
} Words;

typedef struct {
    Words result, source, lane;
} LaneMove;

static uint32_t *word_in(const Exec *x, Words words, unsigned lane)
{
    return (uint32_t *)scalar_words(x, words.operand) + (words.is_row ? lane % WAVE_LANES : 0);
}

/* v_readlane and v_writelane, which do not look at EXEC. */
static void exec_chosen_lane(Exec *x, const Insn *in)
{
    const LaneMove *move = in->details;
    unsigned lane = *word_in(x, move->lane, 0);
    *word_in(x, move->result, lane) = *word_in(x, move->source, lane);
}

static void exec_first_lane(Exec *x, const Insn *in)
{
    const LaneMove *move = in->details;
    *word_in(x, move->result, 0) = *word_in(x, move->source, x->mask ? lowest_bit(x->mask) : 0);
}

static void exec_swap(Exec *x, const Insn *in)
{
    const LaneMove *move = in->details;
    FOR_EACH_LANE(lane, x->mask) {
        uint32_t *one = word_in(x, move->result, lane), *other = word_in(x, move->source, lane), kept = *one;
        *one = *other;
        *other = kept;
    }
}

static void exec_nothing(Exec *x, const Insn *in) {}

static Words words_of(Lowering *lowering, const Field *field)
{
    return (Words){lower_field(lowering, field, 0), field->kind == FIELD_VGPR};
}

bool lower_lane_move(Lowering *lowering, const Instruction *instruction, Insn *in)
{
    switch (instruction->opcode->id) {
    case OP_v_nop:
    case OP_v_clrexcp: in->exec = exec_nothing; break; /* no exception is ever recorded */
    case OP_v_readlane_b32:
    case OP_v_writelane_b32: in->exec = exec_chosen_lane; break;
    case OP_v_readfirstlane_b32: in->exec = exec_first_lane; break;
    case OP_v_swap_b32: in->exec = exec_swap; break;
    default: return false;
    }
    LaneMove move = {words_of(lowering, &instruction->dst[0]), words_of(lowering, &instruction->src[0]),
                     words_of(lowering, &instruction->src[1])};
    in->details = arena_copy(lowering->arena, &move, 1, sizeof move);
    list_rows(lowering, instruction, in, instruction->opcode->traits & TRAIT_READS_DST);
    return true;
}
