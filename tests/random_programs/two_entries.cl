/* A random kernel, partly shrunk, that LLVM 19 compiles wrongly for GCN unless it is helped. */
static uint two_entries_helper(uint lane, uint x, uint y)
{
    uint v0 = (x + y * 0);
    uint v1 = (x + y * 1);
    float v2 = (short)(x + y * 2);
    v1 = (uint)v1 * 3 + (uint)((uint)v0 * (uint)lane);
    if ((((float)(int)lane * 0x1p-16f) > v2)) {
        v1 = (uint)v1 * 3 + (uint)((uint)9531411ul & (uint)v0);
    }
    v1 = (uint)v1 * 3 +
         (uint)(-(uint)(int)(uint)fabs(((float)rint(fmin(fmax(v2, -1e6f), 1e6f) * 8) * 0.125f)));
    return v0 ^ v1;
}
KERNEL(two_entries)
{
    uint id = get_global_id(0), lane = get_local_id(0), posted, got, guess;
    uint v0 = in[id + 0 * 64];
    int v1 = in[id + 1 * 64];
    uint v2 = in[id + 2 * 64];
    float v3 = (short)in[id + 3 * 64];
    struct {
        int a;
        uint b[2];
    } records[3] = {{(int)v0, {(uint)argument, 7}}, {(int)v2, {(uint)v2, 7}}, {(int)id, {(uint)v0, 7}}};
    uint i0 = 0;
    uint i1 = 0;
    uint i2 = 0;
    uint i3 = 0;
    uint i4 = 0;
    uint i5 = 0;
    uint i6 = 0;
    v0 = two_entries_helper(lane, (uint)(int)records[(uint)16ul % 3].b[lane % 2], (uint)v1);
    v0 = two_entries_helper(lane, (uint)records[(uint)v2 % 3].b[lane % 2], (uint)v1);
    i0 = 0;
    if ((((uint)v2 & 1) == 0))
        goto label1;
    do {
        for (i1 = 0; i1 < (uint)((uint)id + (uint)argument) % 3; i1++) {
            records[0].a = (int)((int)v2 | (int)~10ul);
            records[(uint)(int)(((float)rint(fmin(fmax(v3, -1e6f), 1e6f) * 8) * 0.125f) * 8) % 3].a =
                (int)records[1].b[lane % 2];
            i2 = 0;
            if ((((uint)records[0].a & 3) != 0) || (v0 += 5, ((uint)v2 <= (uint)v1)))
                goto label2;
            do {
                v0 = (uint)((uint)records[(uint)(int)(~(int)2ul) % 3].b[lane % 2] * (uint)v2 +
                            (uint)((uint)((((uint)v2 & 12) == 0) ? (uint)v1 : (uint)argument) >>
                                   ((uint)records[(uint)~20ul % 3].b[lane % 2] & 31)));
            label2:;
                if ((((int)(((int)v1 <= (int)v0) ? (int)argument : (int)v1) & 2) == 0) &&
                    (v0 += 5, (((uint)v0 & 2) != 0))) {
                    v1 = (int)((int)((int)records[(uint)id % 3].a & (int)(~(int)57ul)) >>
                               ((int)((int)records[(uint)v0 % 3].a & (int)(-(uint)(int)v1)) & 31));
                    break;
                }
            } while (++i2 < (uint)argument % 4);
            records[(uint)((uint)v0 + (uint)i1) % 3].b[lane % 2] =
                (uint)fabs(((float)rint(fmin(fmax(v3, -1e6f), 1e6f) * 8) * 0.125f));
            v1 = (uint)v1 * 3 + (uint)records[(uint)16384ul % 3].b[lane % 2];
        }
        for (i3 = 0; i3 < 5; i3++) {
            v3 = ((float)rint(fmin(fmax((float)floor(((float)(int)i1 * 0x1p-16f)), -1e6f), 1e6f) * 8) *
                  0.125f);
        }
    label1:;
        if ((((int)127ul >= (int)8ul) != (((int)i3 & 3) == 0))) {
            i4 = 0;
            if ((((uint)((uint)~75ul * (uint)524287ul) <= (uint)i3) ||
                 (((uint)v0 >= (uint)argument) != (((int)v2 & 1) == 0))))
                goto label3;
            do {
                if (((uint)(~(uint)v1) < (uint)v1)) {
                    break;
                }
            label3:;
                records[(uint)(int)records[(uint)~4194303ul % 3].b[lane % 2] % 3].b[lane % 2] =
                    (uint)(~(uint)((uint)(~(uint)v0) * (uint)records[(uint)v2 % 3].b[lane % 2] +
                                   (uint)((uint)i1 << ((uint)i3 & 31))));
            } while (++i4 < (uint)i1 % 4);
            v0 = (uint)(int)(~(int)!!(((-1.0f) >= ((float)(int)v0 * 0x1p-16f)) && !(((int)v1 & 2) == 0)));
        } else {
            if ((((0.0f) > (3.25f)) && (((float)(int)v1 * 0x1p-16f) < (3.25f))) ||
                (v0 += 5, ((int)v1 <= (int)i1))) {
                break;
            }
            if ((v3 == (1.0f))) {
                break;
            }
            for (i5 = 0;
                 i5 <
                 (uint)fabs(((float)rint(fmin(fmax(((float)(uint)argument * 0x1p-16f), -1e6f), 1e6f) * 8) *
                             0.125f)) %
                     3;
                 i5++) {
                v0 = two_entries_helper(lane, (uint)((uint)i1 ^ (uint)1ul), (uint)v0);
            }
        }
        if ((((uint)argument >= (uint)4095ul) && !(((uint)v0 & 3) != 0)) &&
            (v0 += 5, (((float)(int)argument * 0x1p-16f) < ((float)(int)v0 * 0x1p-16f)))) {
            v0 = (uint)v0 * 3 + (uint)0ul;
            continue;
        }
    } while (++i0 < (uint)v2 % 4);
    for (i6 = 0; i6 < 5; i6++) {
        v0 = (uint)v0 * 3 +
             (uint)records[(uint)(int)(((float)rint(fmin(fmax((-v3), -1e6f), 1e6f) * 8) * 0.125f) * 8) % 3]
                 .b[lane % 2];
        if (((uint)((uint)(int)(((float)rint(fmin(fmax((-1.0f), -1e6f), 1e6f) * 8) * 0.125f) * 8) *
                    (uint)((uint)1ul << ((uint)i5 & 31))) < (uint)v1)) {
            break;
        }
        v1 = (int)((uint)(int)-!!(((uint)((uint)v2 ^ (uint)v0) & 1) != 0) * (uint)(int)records[2].a);
        v2 = (uint)v2 * 3 + (uint)(((((uint)i6 < (uint)i3) && !(((uint)i3 & 1) != 0)) !=
                                    ((((float)(uint)i5 * 0x1p-16f) - v3) < v3))
                                       ? (uint)records[0].b[lane % 2]
                                       : (uint)records[(uint)(int)records[(uint)i5 % 3].a % 3].a);
    }
    OWN(uint)[8] = v0;
}
