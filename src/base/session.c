#include "base/session_protocol.h"

#include <errno.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

struct Session {
    pthread_mutex_t lock;
    struct sockaddr_un address;
    socklen_t address_bytes;
    uint64_t process;
    int socket;
    ino_t inode; /* tells whether the program has closed the socket, and perhaps reused its number */
};

static bool send_parts(int socket, struct iovec *parts, size_t count)
{
    struct msghdr packet = {.msg_iov = parts, .msg_iovlen = count};
    return TEMP_FAILURE_RETRY(sendmsg(socket, &packet, MSG_NOSIGNAL)) > 0;
}

static ino_t inode_of(int socket)
{
    struct stat status;
    return fstat(socket, &status) == 0 && S_ISSOCK(status.st_mode) ? status.st_ino : 0;
}

static bool greet(Session *session, Welcome *welcome, Error *error)
{
    Message hello = {.kind = MESSAGE_HELLO, .process = session->process};
    if (TEMP_FAILURE_RETRY(
            connect(session->socket, (struct sockaddr *)&session->address, session->address_bytes)) != 0 ||
        !send_parts(session->socket, &(struct iovec){&hello, sizeof hello}, 1))
        return fail(error, ERROR_NOT_FOUND, "cannot reach the `heddle run` that started this program: %s",
                    strerror(errno));
    ssize_t size = TEMP_FAILURE_RETRY(recv(session->socket, welcome, sizeof *welcome, MSG_TRUNC));
    if (size <= 0)
        return fail(error, ERROR_NOT_FOUND,
                    "the `heddle run` that started this program has ended, or is another user's");
    if (size != sizeof *welcome || welcome->record_bytes != sizeof(KernelRecord))
        return fail(error, ERROR_INVALID,
                    "the heddle command and its library come from different builds; run make again");
    session->process = welcome->process;
    return true;
}

static bool open_socket(Session *session, Welcome *welcome, Error *error)
{
    session->socket = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
    if (session->socket < 0)
        return fail(error, ERROR_NOT_FOUND, "cannot open a socket to `heddle run`: %s", strerror(errno));
    session->inode = inode_of(session->socket);
    if (greet(session, welcome, error))
        return true;
    close(session->socket);
    return false;
}

Session *session_connect(RunOptions *options, Error *error)
{
    const char *name = getenv(SESSION_VARIABLE);
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    if (!name || !*name || strlen(name) >= sizeof address.sun_path - 1) {
        fail(error, ERROR_NOT_FOUND, "this program uses Heddle's libraries, so start it with `heddle run`");
        return NULL;
    }
    snprintf(address.sun_path + 1, sizeof address.sun_path - 1, "%s", name);

    Session *session = allocate(1, sizeof *session);
    *session = (Session){.lock = PTHREAD_MUTEX_INITIALIZER,
                         .address = address,
                         .address_bytes = offsetof(struct sockaddr_un, sun_path) + 1 + strlen(name)};
    Welcome welcome = {0};
    if (!open_socket(session, &welcome, error)) {
        free(session);
        return NULL;
    }
    *options = welcome.options;
    return session;
}

/* With the command gone nobody would record the results or enforce --max-seconds, so the program ends too. */
static uint8_t deliver(Session *session, Message message, const KernelRecord *record, const char *bytes,
                       size_t size)
{
    struct iovec parts[] = {{&message, sizeof message},
                            {(void *)record, record ? record_used_bytes(record) : 0},
                            {(void *)bytes, min_u64(size, MAX_MESSAGE_TEXT)}};
    Welcome welcome;
    Error error;
    bool is_answered = message.kind == MESSAGE_REPORT || message.kind == MESSAGE_QUESTION;
    uint8_t answer = 0;

    pthread_mutex_lock(&session->lock);
    message.process = session->process;
    bool delivered =
        (inode_of(session->socket) == session->inode || open_socket(session, &welcome, &error)) &&
        send_parts(session->socket, parts, COUNT_OF(parts)) &&
        (!is_answered || TEMP_FAILURE_RETRY(recv(session->socket, &answer, 1, 0)) == 1);
    pthread_mutex_unlock(&session->lock);
    if (!delivered) {
        fputs("heddle: the `heddle run` that started this program has ended\n", stderr);
        _exit(EXIT_REFUSED);
    }
    return answer;
}

void session_send_kernel(Session *session, const char *symbol, const KernelRecord *record)
{
    deliver(session, (Message){.kind = MESSAGE_KERNEL}, record, symbol, strlen(symbol));
}

void session_send_profile(Session *session, const char *bytes, size_t size)
{
    for (; size > MAX_MESSAGE_TEXT; bytes += MAX_MESSAGE_TEXT, size -= MAX_MESSAGE_TEXT)
        deliver(session, (Message){.kind = MESSAGE_PROFILE_PART}, NULL, bytes, size);
    deliver(session, (Message){.kind = MESSAGE_PROFILE_END}, NULL, bytes, size);
}

void session_send_note(Session *session, NoteList list, const NoteField *fields, size_t count)
{
    enum { MAX_VALUE_BYTES = 4096 };
    char *bytes;
    size_t size;
    FILE *out = open_memstream(&bytes, &size);
    for (const NoteField *field = fields; field < fields + count; field++) {
        if (field->text)
            fprintf(out, "%s%c%c%.*s%c", field->key, 0, NOTE_TEXT, MAX_VALUE_BYTES, field->text, 0);
        else
            fprintf(out, "%s%c%c%" PRIu64 "%c", field->key, 0, NOTE_NUMBER, field->number, 0);
    }
    fclose(out);
    deliver(session, (Message){.kind = MESSAGE_NOTE, .list = list}, NULL, bytes, size);
    free(bytes);
}

void session_send_time(Session *session, Cycle elapsed, double host_seconds, bool has_queued_launches)
{
    deliver(session,
            (Message){.kind = MESSAGE_TIME,
                      .elapsed = elapsed,
                      .host_seconds = host_seconds,
                      .has_queued_launches = has_queued_launches},
            NULL, "", 0);
}

void session_report(Session *session, StopReason reason, const char *message)
{
    deliver(session, (Message){.kind = MESSAGE_REPORT, .reason = reason}, NULL, message, strlen(message));
}

uint8_t session_ask(Session *session, const void *bytes, size_t size)
{
    return deliver(session, (Message){.kind = MESSAGE_QUESTION}, NULL, bytes, size);
}

int session_socket(const Session *session) { return session->socket; }

void session_hang_up(Session *session)
{
    if (inode_of(session->socket) == session->inode)
        close(session->socket);
    session->socket = -1;
}
