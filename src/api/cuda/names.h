/* The `forms` column of calls.def. Each applies M(function, symbol, per_thread_stream, ...) to a row's forms.
 */
#pragma once

#define PLAIN(M, function, symbol, ...) M(function, symbol, false, __VA_ARGS__)
#define PTSZ(M, function, symbol, ...) \
    M(function, symbol, false, __VA_ARGS__) M(function##_ptsz, symbol "_ptsz", true, __VA_ARGS__)
#define PTDS(M, function, symbol, ...) \
    M(function, symbol, false, __VA_ARGS__) M(function##_ptds, symbol "_ptds", true, __VA_ARGS__)
