#include "cli/server.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "cli/console.h"
#include "cli/faults.h"
#include "report/text.h"

/* More than a socket can hold, yet few enough that a busy program cannot keep the command from its signals.
 */
enum { PACKETS_AT_A_TIME = 4096 };

typedef struct Packet {
    Message message;
    union {
        KernelRecord record;
        char bytes[sizeof(KernelRecord) + MAX_MESSAGE_TEXT + 1];
    };
} Packet;

bool server_open(Server *server, const RunOptions *options, Error *error)
{
    *server = (Server){.options = options, .packet = allocate(1, sizeof(Packet))};
    server->listener = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    socklen_t size = sizeof address;
    /* Bound with no name, a socket is given an unused abstract one. */
    if (server->listener < 0 ||
        bind(server->listener, (struct sockaddr *)&address, sizeof address.sun_family) != 0 ||
        listen(server->listener, SOMAXCONN) != 0 ||
        getsockname(server->listener, (struct sockaddr *)&address, &size) != 0)
        return fail(error, ERROR_INVALID, "cannot open a socket for the program: %s", strerror(errno));
    snprintf(server->name, sizeof server->name, "%.15s", address.sun_path + 1);
    return true;
}

void server_branch(Server *server, const Server *parent)
{
    *server = (Server){.listener = fcntl(parent->listener, F_DUPFD_CLOEXEC, 0),
                       .options = parent->options,
                       .reasons = parent->reasons,
                       .packet = allocate(1, sizeof(Packet)),
                       .is_silent = parent->is_silent};
    for (size_t i = 0; i < parent->results.processes.count; i++)
        LIST_PUSH(server->results.processes, (ProcessResults){0});
}

void server_answer(int client, uint8_t answer) { send(client, &answer, 1, MSG_NOSIGNAL); }

static uint64_t remaining(uint64_t limit, uint64_t used)
{
    return limit == NO_LIMIT ? limit : limit - min_u64(limit, used);
}

static void welcome(Server *server, int client, uint64_t process)
{
    Results *results = &server->results;
    if (!process) {
        LIST_PUSH(results->processes, (ProcessResults){0});
        process = results->processes.count;
    }
    Welcome answer = {.process = process, .record_bytes = sizeof(KernelRecord), .options = *server->options};
    answer.options.max_cycles = remaining(answer.options.max_cycles, results->cycles);
    answer.options.max_instructions = remaining(answer.options.max_instructions, results->warp_instructions);
    answer.options.max_kernels = remaining(answer.options.max_kernels, results->launches);
    if (answer.options.faults.count)
        answer.options.faults.first_cycle = faults_clock(results);
    send(client, &answer, sizeof answer, MSG_NOSIGNAL);
}

static void show_progress(const Server *server, const Function *function, const KernelRecord *record)
{
    if (server->is_silent || !progress_is_visible())
        return;
    char *name = text_demangle(function->symbol, true);
    bool timed = !server->options->functional && record->timing != TIMING_UNTIMED;
    char *line = text_format("heddle: %.24s: %s of %s work-groups, %s %s", name,
                             text_count(record->groups_finished).text,
                             text_count((uint64_t)record->grid[0] * record->grid[1] * record->grid[2]).text,
                             text_count(timed ? record->cycles : record->warp_instructions).text,
                             timed ? "cycles" : "instructions");
    progress_show(line);
    free(line);
    free(name);
}

static bool take_kernel(Server *server, Packet *packet, size_t body_bytes)
{
    KernelRecord *record = &packet->record;
    if (body_bytes < offsetof(KernelRecord, by_opcode) || record->opcode_count > MAX_OPCODES ||
        record->timing >= TIMING_COUNT || body_bytes < record_used_bytes(record))
        return false;
    const char *symbol = packet->bytes + record_used_bytes(record);
    const Function *function = results_add(&server->results, packet->message.process - 1, symbol, record);
    if (record->finished)
        progress_clear();
    else
        show_progress(server, function, record);
    return true;
}

static void take_report(Server *server, StopReason reason, const char *text)
{
    if (!server->is_silent)
        say("%s", text);
    else if (reason != STOP_FINISHED && !server->complaint.kind)
        fail(&server->complaint, ERROR_INVALID, "%s", text);
    server->reasons |= bit(reason);
}

/* Returns whether the packet made sense. */
static bool take_packet(Server *server, int client, size_t size)
{
    Packet *packet = server->packet;
    const Message *message = &packet->message;
    if (size < sizeof *message || message->process > server->results.processes.count ||
        (!message->process && message->kind != MESSAGE_HELLO))
        return false;
    packet->bytes[size - sizeof *message] = '\0';

    switch (message->kind) {
    case MESSAGE_HELLO: welcome(server, client, message->process); return true;
    case MESSAGE_KERNEL: return take_kernel(server, packet, size - sizeof *message);
    case MESSAGE_PROFILE_PART:
    case MESSAGE_PROFILE_END:
        return profiles_receive(&server->results.profiles, message->process - 1, packet->bytes,
                                size - sizeof *message, message->kind == MESSAGE_PROFILE_END);
    case MESSAGE_NOTE:
        return message->list < NOTE_LIST_COUNT &&
               notes_receive(&server->results.notes[message->list], packet->bytes, size - sizeof *message);
    case MESSAGE_TIME: {
        ProcessResults *process = &server->results.processes.items[message->process - 1];
        process->elapsed = max_u64(process->elapsed, message->elapsed);
        process->host_seconds = message->host_seconds;
        process->has_queued_launches = message->has_queued_launches;
        return true;
    }
    case MESSAGE_REPORT:
        take_report(server, message->reason, packet->bytes);
        server_answer(client, 0);
        return true;
    case MESSAGE_QUESTION:
        if (server->take_question)
            server->take_question(server->context, client, packet->bytes, size - sizeof *message);
        return server->take_question;
    default: return false;
    }
}

/* Returns whether the client is still there. */
static bool serve_client(Server *server, int client, bool *served)
{
    for (unsigned count = 0; count < PACKETS_AT_A_TIME; count++) {
        ssize_t size =
            recv(client, server->packet, sizeof(Message) + sizeof server->packet->bytes - 1, MSG_DONTWAIT);
        if (size < 0 && errno == ECONNRESET)
            continue; /* it left an answer unread, but what it sent is still there */
        if (size <= 0)
            return size < 0 && errno == EAGAIN;
        *served = true;
        if (!take_packet(server, client, size)) {
            take_report(server, STOP_UNSUPPORTED, "the program wrote to a descriptor that belongs to Heddle");
            return false;
        }
    }
    return true;
}

/* An abstract socket has no permissions of its own. */
static bool is_same_user(int client)
{
    struct ucred peer;
    socklen_t size = sizeof peer;
    return getsockopt(client, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 && peer.uid == geteuid();
}

bool server_serve(Server *server)
{
    /* A newcomer is accepted first and served last, so the limits that it is given count all that came
     * before. */
    int newcomer = accept4(server->listener, NULL, NULL, SOCK_CLOEXEC);
    bool served = newcomer >= 0;
    if (newcomer >= 0 && is_same_user(newcomer))
        LIST_PUSH(server->clients, newcomer);
    else if (newcomer >= 0)
        close(newcomer);

    size_t kept = 0;
    LIST_EACH(client, server->clients) {
        if (serve_client(server, *client, &served))
            server->clients.items[kept++] = *client;
        else
            close(*client);
    }
    server->clients.count = kept;
    return served;
}

void server_wait(const Server *server, int other, int milliseconds)
{
    size_t count = 0;
    struct pollfd *watched = allocate(server->clients.count + 2, sizeof *watched);
    watched[count++] = (struct pollfd){.fd = other, .events = POLLIN};
    watched[count++] = (struct pollfd){.fd = server->listener, .events = POLLIN};
    LIST_EACH(client, server->clients)
        watched[count++] = (struct pollfd){.fd = *client, .events = POLLIN};
    poll(watched, count, milliseconds);
    free(watched);
}

void server_close(Server *server)
{
    LIST_EACH(client, server->clients)
        close(*client);
    close(server->listener);
    free(server->clients.items);
    free(server->packet);
    results_free(&server->results);
}
