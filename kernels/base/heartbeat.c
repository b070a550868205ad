#include "kernels/base/heartbeat.h"

atomic_bool heartbeat_is_due;

static _Thread_local void (*own_answer)(void);

void heartbeat_answer(void) {
    if (own_answer) {
        heartbeat_is_due = false;
        own_answer();
    }
}

void heartbeat_answer_with(void (*answer)(void)) {
    own_answer = answer;
}
