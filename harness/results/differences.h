/* Says how the circumstances of two launches differ. Their setting is the hardware, the link, MPI,
 * the compiler with its flags, and the rank count. */
#pragma once

#include "harness/results/context.h"

/* A sentence for each difference. Free it with schema_texts. */
Strings context_differences(const Context *old, const Context *new);

/* Adds the sentences for what may change within a setting, such as the host or its kernel. */
void context_add_incidents(Strings *sentences, const Context *old, const Context *new);

bool context_same_setting(const Context *a, const Context *b);

/* The parts of its setting in which any of the others differs, as "2 ranks, MPICH 4.0". Free it. */
char *context_setting_label(const Context *context, const Context *const *others, size_t count);
