// Graphs, built and captured. Every expectation is meant to hold on a real H100; no nvcc flags are needed.
// With the argument "conditional" it checks conditional nodes instead.
#include <atomic>
#include <thread>

#include <unistd.h>

#include "check.h"

#if CUDART_VERSION >= 13000
#define NO_EDGE_DATA nullptr,
#else
#define NO_EDGE_DATA
#endif

__device__ int symbol[4];

// Writes a decimal digit after those already there, so that a value shows what ran and in which order.
__global__ void append(int *number, int digit) { *number = *number * 10 + digit; }
__global__ void add_up(int *sum, const int *a, const int *b) { *sum = *a + *b; }
__global__ void steer(cudaGraphConditionalHandle handle, const int *number, int below)
{
    cudaGraphSetConditional(handle, *number < below);
}

static cudaStream_t stream, other;
static cudaEvent_t event;
static int *number; // four of them

struct Append {
    int *to, digit;
    void *arguments[2] = {&to, &digit};
    cudaKernelNodeParams parameters = {(void *)append, dim3(1), dim3(1), 0, arguments, nullptr};
    Append(int digit, int *to = number) : to(to), digit(digit) {}
    operator const cudaKernelNodeParams *() const { return &parameters; }
};

static cudaGraph_t new_graph()
{
    cudaGraph_t graph = nullptr;
    OK(cudaGraphCreate(&graph, 0));
    return graph;
}

static cudaGraphNode_t add_append(cudaGraph_t graph, cudaGraphNode_t after, int digit, int *to = number)
{
    cudaGraphNode_t node = nullptr;
    OK(cudaGraphAddKernelNode(&node, graph, &after, after != nullptr, Append(digit, to)));
    return node;
}

static cudaGraphExec_t instantiate(cudaGraph_t graph, unsigned long long flags = 0)
{
    cudaGraphExec_t exec = nullptr;
    OK(cudaGraphInstantiate(&exec, graph, flags));
    return exec;
}

// What the launches make of zeros.
static int result(cudaGraphExec_t exec, int launches = 1)
{
    OK(cudaMemsetAsync(number, 0, 4 * sizeof(int), stream));
    for (int i = 0; i < launches; i++)
        OK(cudaGraphLaunch(exec, stream));
    OK(cudaStreamSynchronize(stream));
    return read_device(number);
}

static size_t count_nodes(cudaGraph_t graph)
{
    size_t count = 0;
    OK(cudaGraphGetNodes(graph, nullptr, &count));
    return count;
}

template <class Calls> cudaGraph_t captured(Calls calls)
{
    cudaGraph_t graph = nullptr;
    OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    calls();
    OK(cudaStreamEndCapture(stream, &graph));
    return graph;
}

static void structure()
{
    cudaGraph_t graph = new_graph(), clone;
    cudaGraphExec_t exec;
    EQUAL(result(instantiate(graph)), 0);
    cudaGraphNode_t c = add_append(graph, nullptr, 3), a = add_append(graph, nullptr, 1),
                    b = add_append(graph, a, 2);
    OK(cudaGraphAddDependencies(graph, &b, &c, NO_EDGE_DATA 1));
    GIVES(cudaErrorInvalidValue, cudaGraphAddDependencies(graph, &b, &c, NO_EDGE_DATA 1));
    EQUAL(result(instantiate(graph), 2), 123123);

    cudaGraphNode_t found[4] = {a, a, a, a}, to[4], twice[] = {a, a}, node;
    size_t count = 4;
    OK(cudaGraphGetRootNodes(graph, found, &count));
    TRUE(count == 1 && found[0] == a && found[3] == nullptr);
    OK(cudaGraphNodeGetDependencies(c, found, NO_EDGE_DATA & count));
    TRUE(count == 1 && found[0] == b);
    OK(cudaGraphNodeGetDependentNodes(c, nullptr, NO_EDGE_DATA & count));
    EQUAL(count, 0);
    count = 4;
    OK(cudaGraphGetEdges(graph, found, to, NO_EDGE_DATA & count));
    EQUAL(count, 2);
    for (size_t i = 0; i < count; i++)
        TRUE((found[i] == a && to[i] == b) || (found[i] == b && to[i] == c));
    GIVES(cudaErrorInvalidValue, cudaGraphAddEmptyNode(&node, graph, twice, 2));
    GIVES(cudaErrorInvalidValue, cudaGraphAddEmptyNode(&node, new_graph(), &a, 1));

    OK(cudaGraphClone(&clone, graph));
    OK(cudaGraphNodeFindInClone(&node, c, clone));
    OK(cudaGraphDestroyNode(node));
    EQUAL(count_nodes(clone), 2);
    EQUAL(result(instantiate(clone)), 12);

    OK(cudaGraphAddDependencies(graph, &c, &a, NO_EDGE_DATA 1));
    GIVES(cudaErrorInvalidValue, cudaGraphInstantiate(&exec, graph, 0));
    OK(cudaGraphRemoveDependencies(graph, &b, &c, NO_EDGE_DATA 1));
    exec = instantiate(graph);

    char path[] = "/tmp/graph-XXXXXX", text[4096] = {};
    FILE *file = fdopen(mkstemp(path), "r");
    OK(cudaGraphDebugDotPrint(graph, path, cudaGraphDebugDotFlagsVerbose));
    TRUE(std::fread(text, 1, sizeof text - 1, file) > 0 && std::strstr(text, "digraph") &&
         std::strstr(text, "append"));
    std::fclose(file);
    unlink(path);

    OK(cudaGraphDestroy(graph));
    EQUAL(result(exec), 312);
}

static void kinds_of_node()
{
    static int input, output[4], seen;
    cudaGraph_t graph = new_graph(), child = new_graph(), embedded;
    add_append(child, add_append(child, nullptr, 1), 2);
    cudaGraphNode_t fill, upload, nested, to_symbol, from_symbol, host, empty;
    cudaMemsetParams shorts = {number + 1, 2 * sizeof(int), 0x1234, 2, 2, 2}, told;
    cudaHostNodeParams look = {[](void *out) { *(int *)out = output[0]; }, &seen};
    OK(cudaGraphAddMemsetNode(&fill, graph, nullptr, 0, &shorts));
    OK(cudaGraphAddMemcpyNode1D(&upload, graph, &fill, 1, number, &input, sizeof input,
                                cudaMemcpyHostToDevice));
    OK(cudaGraphAddChildGraphNode(&nested, graph, &upload, 1, child));
    OK(cudaGraphAddEmptyNode(&empty, graph, &nested, 1));
    OK(cudaGraphAddMemcpyNodeToSymbol(&to_symbol, graph, &empty, 1, symbol, number, sizeof symbol, 0,
                                      cudaMemcpyDeviceToDevice));
    OK(cudaGraphAddMemcpyNodeFromSymbol(&from_symbol, graph, &to_symbol, 1, output, symbol, sizeof symbol, 0,
                                        cudaMemcpyDeviceToHost));
    OK(cudaGraphAddHostNode(&host, graph, &from_symbol, 1, &look));
    OK(cudaGraphDestroy(child));
    cudaGraphExec_t exec = instantiate(graph);
    input = 7; // a node reads its source when it runs
    EQUAL(result(exec), 712);
    EQUAL(seen, 712);
    TRUE(output[1] == 0x12341234 && output[2] == 0 && output[3] == 0x12341234);

    cudaGraphNodeType type;
    cudaMemcpy3DParms copy;
    OK(cudaGraphNodeGetType(nested, &type));
    EQUAL(type, cudaGraphNodeTypeGraph);
    OK(cudaGraphChildGraphNodeGetGraph(nested, &embedded));
    EQUAL(count_nodes(embedded), 2);
    OK(cudaGraphMemsetNodeGetParams(fill, &told));
    TRUE(told.dst == shorts.dst && told.value == 0x1234 && told.elementSize == 2 && told.height == 2);
    OK(cudaGraphMemcpyNodeGetParams(upload, &copy));
    TRUE(copy.srcPtr.ptr == &input && copy.dstPtr.ptr == number && copy.extent.width == sizeof input);
    GIVES(cudaErrorInvalidValue, cudaGraphMemsetNodeGetParams(upload, &told));
    shorts.elementSize = 3;
    GIVES(cudaErrorInvalidValue, cudaGraphMemsetNodeSetParams(fill, &shorts));

    child = new_graph();
    add_append(child, add_append(child, nullptr, 8), 9);
    OK(cudaGraphExecChildGraphNodeSetParams(exec, nested, child));
    EQUAL(result(exec), 789);
    static int other_input = 3;
    OK(cudaGraphExecMemcpyNodeSetParams1D(exec, upload, number, &other_input, sizeof input,
                                          cudaMemcpyHostToDevice));
    EQUAL(result(exec), 389);
    GIVES(cudaErrorInvalidValue, cudaGraphExecMemcpyNodeSetParams1D(exec, upload, output, number,
                                                                    sizeof input, cudaMemcpyDeviceToHost));

    // One graph's record orders another's wait, across streams.
    cudaGraph_t first = new_graph(), second = new_graph();
    cudaGraphNode_t record, wait, last = add_append(first, add_append(first, nullptr, 1), 2);
    OK(cudaGraphAddEventRecordNode(&record, first, &last, 1, event));
    cudaGraphNodeParams any = {cudaGraphNodeTypeWaitEvent};
    any.eventWait.event = event;
    OK(cudaGraphAddNode(&wait, second, nullptr, NO_EDGE_DATA 0, &any));
    add_append(second, wait, 3);
    OK(cudaMemsetAsync(number, 0, sizeof(int), stream));
    OK(cudaGraphLaunch(instantiate(first), stream));
    OK(cudaGraphLaunch(instantiate(second), other));
    OK(cudaDeviceSynchronize());
    EQUAL(read_device(number), 123);
}

static void updates()
{
    cudaGraph_t graph = new_graph();
    cudaGraphNode_t a = add_append(graph, nullptr, 1), b = add_append(graph, a, 2), node;
    cudaGraphExec_t exec = instantiate(graph);
    cudaKernelNodeParams told;
    OK(cudaGraphKernelNodeSetParams(b, Append(5)));
    OK(cudaGraphKernelNodeGetParams(b, &told));
    TRUE(told.func == (void *)append && *(int *)told.kernelParams[1] == 5);
    EQUAL(result(exec), 12);

    // A change leaves earlier launches alone, and launches of one graph keep their order across streams.
    OK(cudaGraphLaunch(exec, stream));
    OK(cudaGraphExecKernelNodeSetParams(exec, a, Append(4)));
    OK(cudaGraphLaunch(exec, other));
    OK(cudaDeviceSynchronize());
    EQUAL(read_device(number), 121242);

    unsigned enabled;
    cudaGraphExecUpdateResultInfo info;
    OK(cudaGraphNodeSetEnabled(exec, a, 0));
    OK(cudaGraphExecUpdate(exec, graph, &info));
    OK(cudaGraphNodeGetEnabled(exec, a, &enabled));
    EQUAL(enabled, 0);
    EQUAL(result(exec), 5);
    OK(cudaGraphNodeSetEnabled(exec, a, 1));
    EQUAL(result(exec), 15);

    cudaGraph_t unlike = new_graph();
    a = add_append(unlike, nullptr, 9);
    GIVES(cudaErrorGraphExecUpdateFailure, cudaGraphExecUpdate(exec, unlike, &info));
    EQUAL(info.result, cudaGraphExecUpdateErrorTopologyChanged);
    OK(cudaGraphAddEmptyNode(&node, unlike, &a, 1));
    GIVES(cudaErrorGraphExecUpdateFailure, cudaGraphExecUpdate(exec, unlike, &info));
    TRUE(info.result == cudaGraphExecUpdateErrorNodeTypeChanged && info.errorNode == node);
    EQUAL(result(exec), 15);

    cudaKernelNodeAttrValue value = {};
    value.priority = -1;
    OK(cudaGraphKernelNodeSetAttribute(b, cudaKernelNodeAttributePriority, &value));
    OK(cudaGraphKernelNodeCopyAttributes(a, b));
    value.priority = 0;
    OK(cudaGraphKernelNodeGetAttribute(a, cudaKernelNodeAttributePriority, &value));
    EQUAL(value.priority, -1);
}

static void capture()
{
    OK(cudaMemset(number, 0, sizeof(int)));
    cudaGraph_t graph = captured([] {
        append<<<1, 1, 0, stream>>>(number + 1, 1);
        OK(cudaEventRecord(event, stream));
        OK(cudaStreamWaitEvent(other, event));
        OK(cudaMemcpyAsync(number + 2, number + 1, sizeof(int), cudaMemcpyDefault, other));
        append<<<1, 1, 0, other>>>(number + 2, 2);
        OK(cudaMemsetAsync(number + 3, 1, 1, stream));
        OK(cudaEventRecord(event, other));
        OK(cudaStreamWaitEvent(stream, event));

        cudaStreamCaptureStatus status;
        cudaGraph_t so_far;
        const cudaGraphNode_t *before;
        size_t count;
        cudaGraphNode_t node;
        OK(cudaStreamGetCaptureInfo(stream, &status, nullptr, &so_far, &before, NO_EDGE_DATA & count));
        TRUE(status == cudaStreamCaptureStatusActive && count == 2);
        OK(cudaGraphAddKernelNode(&node, so_far, before, count, Append(5, number + 3)));
        OK(cudaStreamUpdateCaptureDependencies(stream, &node, NO_EDGE_DATA 1,
                                               cudaStreamSetCaptureDependencies));
        add_up<<<1, 1, 0, stream>>>(number, number + 2, number + 3);
    });
    EQUAL(read_device(number), 0);
    EQUAL(count_nodes(graph), 6);
    EQUAL(result(instantiate(graph)), 12 + 15);

    // Only an external record is a node, and only it can be timed.
    cudaEvent_t start;
    float milliseconds = 0;
    OK(cudaEventCreate(&start));
    graph = captured([&] {
        OK(cudaEventRecordWithFlags(start, stream, cudaEventRecordExternal));
        append<<<1, 1, 0, stream>>>(number, 6);
        OK(cudaEventRecordWithFlags(event, stream, cudaEventRecordExternal));
    });
    EQUAL(count_nodes(graph), 3);
    EQUAL(result(instantiate(graph)), 6);
    OK(cudaEventElapsedTime(&milliseconds, start, event));
    TRUE(milliseconds > 0);

    graph = new_graph();
    cudaGraphNode_t first = add_append(graph, nullptr, 4);
    OK(cudaStreamBeginCaptureToGraph(stream, graph, &first, nullptr, 1, cudaStreamCaptureModeRelaxed));
    append<<<1, 1, 0, stream>>>(number, 2);
    void *allowed;
    OK(cudaMalloc(&allowed, 4));
    OK(cudaStreamEndCapture(stream, &graph));
    EQUAL(result(instantiate(graph)), 42);
}

template <class Calls> void spoil(cudaError_t wanted, Calls calls)
{
    cudaGraph_t graph = new_graph();
    OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    append<<<1, 1, 0, stream>>>(number, 1);
    calls();
    GIVES(wanted, cudaStreamEndCapture(stream, &graph));
    TRUE(graph == nullptr);
}

static void illegal_calls_during_capture()
{
    const cudaError_t invalidated = cudaErrorStreamCaptureInvalidated,
                      illegal = cudaErrorStreamCaptureUnsupported;
    cudaGraph_t graph;
    void *memory;
    GIVES(illegal, cudaStreamBeginCapture(cudaStreamLegacy, cudaStreamCaptureModeGlobal));
    GIVES(cudaErrorIllegalState, cudaStreamEndCapture(stream, &graph));
    spoil(invalidated, [&] {
        GIVES(illegal, cudaStreamSynchronize(stream));
        cudaStreamCaptureStatus status;
        OK(cudaStreamIsCapturing(stream, &status));
        EQUAL(status, cudaStreamCaptureStatusInvalidated);
        LAUNCH_GIVES(invalidated, append<<<1, 1, 0, stream>>>(number, 1));
    });
    spoil(invalidated, [&] { GIVES(illegal, cudaDeviceSynchronize()); });
    spoil(invalidated, [&] { GIVES(illegal, cudaMalloc(&memory, 4)); });
    spoil(invalidated, [&] { std::thread([&] { GIVES(illegal, cudaMalloc(&memory, 4)); }).join(); });
    spoil(invalidated,
          [&] { GIVES(cudaErrorStreamCaptureImplicit, cudaMemsetAsync(number, 0, 4, cudaStreamLegacy)); });
    spoil(invalidated, [&] {
        OK(cudaEventRecord(event, stream));
        GIVES(cudaErrorCapturedEvent, cudaEventQuery(event));
    });
    spoil(invalidated, [&] {
        OK(cudaEventRecord(event, other));
        GIVES(cudaErrorStreamCaptureIsolation, cudaStreamWaitEvent(stream, event));
    });
    spoil(cudaErrorStreamCaptureUnjoined, [&] {
        OK(cudaEventRecord(event, stream));
        OK(cudaStreamWaitEvent(other, event));
        append<<<1, 1, 0, other>>>(number, 1);
    });
    captured([&] {
        cudaStreamCaptureMode mode = cudaStreamCaptureModeRelaxed;
        OK(cudaThreadExchangeStreamCaptureMode(&mode));
        EQUAL(mode, cudaStreamCaptureModeGlobal);
        OK(cudaMalloc(&memory, 4));
        OK(cudaThreadExchangeStreamCaptureMode(&mode));
    });
    OK(cudaDeviceSynchronize());
}

static void memory_nodes()
{
    static int *kept;
    auto through = [](int *scratch, int digit) {
        OK(cudaMemcpyAsync(scratch, number, sizeof(int), cudaMemcpyDefault, stream));
        append<<<1, 1, 0, stream>>>(scratch, digit);
        OK(cudaMemcpyAsync(number, scratch, sizeof(int), cudaMemcpyDefault, stream));
    };
    cudaGraph_t graph = captured([&] {
        for (int digit = 1; digit <= 2; digit++) {
            int *scratch;
            OK(cudaMallocAsync(&scratch, 1 << 20, stream));
            through(scratch, digit);
            OK(cudaFreeAsync(scratch, stream));
        }
    });
    cudaGraph_t clone;
    cudaGraphExec_t exec = instantiate(graph), second;
    EQUAL(result(exec, 2), 1212);
    GIVES(cudaErrorNotSupported, cudaGraphClone(&clone, graph));
    GIVES(cudaErrorNotSupported, cudaGraphInstantiate(&second, graph, 0));

    graph = captured([&] {
        OK(cudaMallocAsync(&kept, sizeof(int), stream));
        through(kept, 7);
    });
    exec = instantiate(graph);
    EQUAL(result(exec), 7);
    GIVES(cudaErrorInvalidValue, cudaGraphLaunch(exec, stream));
    OK(cudaFreeAsync(kept, stream));
    EQUAL(result(exec), 7);
    EQUAL(result(instantiate(captured([] { OK(cudaFreeAsync(kept, stream)); }))), 0);
    OK(cudaGraphExecDestroy(exec));
    exec = instantiate(graph, cudaGraphInstantiateFlagAutoFreeOnLaunch);
    EQUAL(result(exec, 2), 77);
    OK(cudaGraphExecDestroy(exec));
    OK(cudaGraphDestroy(graph));
    EQUAL(read_device(kept), 77);

    size_t reserved;
    OK(cudaDeviceGetGraphMemAttribute(0, cudaGraphMemAttrReservedMemCurrent, &reserved));
    TRUE(reserved >= 1 << 20);
    OK(cudaFree(kept));
    OK(cudaDeviceGraphMemTrim(0));
    OK(cudaDeviceGetGraphMemAttribute(0, cudaGraphMemAttrReservedMemCurrent, &reserved));
    EQUAL(reserved, 0);
}

static void user_objects()
{
    static std::atomic<int> destroyed, destroyed_when_run{-1};
    cudaUserObject_t object;
    OK(cudaUserObjectCreate(
        &object, nullptr, [](void *) { destroyed++; }, 1, cudaUserObjectNoDestructorSync));
    cudaGraph_t graph = captured([] {
        OK(cudaLaunchHostFunc(
            stream, [](void *) { destroyed_when_run = destroyed.load(); }, nullptr));
    });
    OK(cudaGraphRetainUserObject(graph, object, 1, cudaGraphUserObjectMove));
    cudaGraphExec_t exec = instantiate(graph);
    OK(cudaGraphDestroy(graph));
    OK(cudaDeviceSynchronize());
    OK(cudaGraphLaunch(exec, stream));
    OK(cudaGraphExecDestroy(exec));
    for (int i = 0; i < 1000 && !destroyed; i++, usleep(1000))
        OK(cudaDeviceSynchronize());
    EQUAL(destroyed_when_run, 0);
    EQUAL(destroyed, 1);
}

static void add_steer(cudaGraph_t graph, cudaGraphNode_t *last, cudaGraphConditionalHandle handle, int below)
{
    void *arguments[] = {&handle, &number, &below};
    cudaKernelNodeParams parameters = {(void *)steer, dim3(1), dim3(1), 0, arguments, nullptr};
    cudaGraphNode_t before = *last;
    OK(cudaGraphAddKernelNode(last, graph, &before, before != nullptr, &parameters));
}

static cudaGraph_t *add_conditional(cudaGraph_t graph, cudaGraphNode_t *last,
                                    cudaGraphConditionalHandle handle, cudaGraphConditionalNodeType type,
                                    unsigned bodies)
{
    cudaGraphNodeParams parameters = {cudaGraphNodeTypeConditional};
    parameters.conditional = {handle, type, bodies, nullptr};
    cudaGraphNode_t before = *last;
    OK(cudaGraphAddNode(last, graph, &before, NO_EDGE_DATA before != nullptr, &parameters));
    return parameters.conditional.phGraph_out;
}

static void conditionals()
{
    // do { append 1; if (number < 10) append 2; } while (number < 1000); append 9
    cudaGraph_t graph = new_graph();
    cudaGraphConditionalHandle loop, choice;
    cudaGraphNode_t last = nullptr;
    OK(cudaGraphConditionalHandleCreate(&loop, graph, 1, cudaGraphCondAssignDefault));
    cudaGraph_t body = *add_conditional(graph, &last, loop, cudaGraphCondTypeWhile, 1);
    add_append(graph, last, 9);
    OK(cudaGraphConditionalHandleCreate(&choice, body));
    last = add_append(body, nullptr, 1);
    add_steer(body, &last, choice, 10);
    add_append(*add_conditional(body, &last, choice, cudaGraphCondTypeIf, 1), nullptr, 2);
    add_steer(body, &last, loop, 1000);
    cudaGraphExec_t exec = instantiate(graph);
    EQUAL(result(exec), 12119);
    EQUAL(result(exec, 2), 1211919);

#if CUDART_VERSION >= 13000
    for (unsigned value = 0; value < 4; value++) {
        graph = new_graph();
        last = nullptr;
        for (unsigned count : {2, 3}) {
            OK(cudaGraphConditionalHandleCreate(&choice, graph, value, cudaGraphCondAssignDefault));
            cudaGraph_t *bodies = add_conditional(
                graph, &last, choice, count == 2 ? cudaGraphCondTypeIf : cudaGraphCondTypeSwitch, count);
            for (unsigned i = 0; i < count; i++)
                add_append(bodies[i], nullptr, i + 1);
        }
        const int wanted[] = {21, 12, 13, 1};
        EQUAL(result(instantiate(graph)), wanted[value]);
    }
#endif
}

int main(int argc, char **argv)
{
    // The second round shows that a reset leaves nothing behind.
    for (int round = 0; round < 2; round++) {
        number = device_zeros<int>(4);
        OK(cudaStreamCreate(&stream));
        OK(cudaStreamCreate(&other));
        OK(cudaEventCreate(&event));
        if (argc > 1) {
            conditionals();
        } else {
            structure();
            kinds_of_node();
            updates();
            capture();
            illegal_calls_during_capture();
            memory_nodes();
            user_objects();
        }
        OK(cudaDeviceReset());
    }
    return verdict();
}
