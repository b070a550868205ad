/* How every layer reports failure: a status, and one message for the user. */
#pragma once

/* The values are the program's exit statuses. */
typedef enum {
    STATUS_OK = 0,
    STATUS_WRONG = 1, /* a wrong result or a regression */
    STATUS_BAD_INPUT = 2,
    STATUS_NO_MEMORY = 3,
    STATUS_STALLED = 4,     /* other ranks stopped answering */
    STATUS_CANNOT_TELL = 5, /* whether there is a regression */
} Status;

/* Starts zeroed. The message names the cause and, where there is one, the cure. It may stay empty
 * when the output has already said it all. */
typedef struct {
    Status status;
    char message[2048];
} Error;

/* Records a failure and returns its status. The first failure is kept, since later ones are
 * usually its consequences. */
Status error_set(Error *error, Status status, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
