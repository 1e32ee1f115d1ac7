/* From a form and a number of items to a script, and its run. */
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

#include "internal.h"

void devmath_sundials_check(devmath_status status) {
    if (status == DEVMATH_OK) return;
    fprintf(stderr, "devmath: N_Vector: %s\n", devmath_error_message());
    exit(1);
}

/* It has room for the longest form. */
typedef struct {
    char letters[4096];
} Text;

static Text expand(const char *start, const char *repeated, int items) {
    Text text;
    char *end = text.letters + sprintf(text.letters, "%s", start);
    for (int item = 0; item < items; ++item) {
        for (const char *letter = repeated; *letter; ++letter) {
            end += *letter == '#' ? sprintf(end, "%d", item) : sprintf(end, "%c", *letter);
        }
    }
    return text;
}

static devmath_script *script_of(Form *form, int items) {
    devmath_script *known = atomic_load(&form->made[items]), *made;
    if (known) return known;
    const Text parameters = expand(form->parameters, form->item_parameters, items);
    const Text statements = expand(form->statements, form->item_statements, items);
    /* A list of parameters may have nothing before its first comma. */
    devmath_sundials_check(devmath_script_create(parameters.letters + (*parameters.letters == ','), statements.letters, &made));
    if (atomic_compare_exchange_strong(&form->made[items], &known, made)) return made;
    devmath_release(made);
    return known;
}

void devmath_sundials_run(Form *form, int items, N_Vector on, const Arguments *arguments, enum Scope scope, real *results, int count) {
    devmath_number numbers[MOST_ITEMS];
    devmath_sundials_check(devmath_script_run(content_of(on)->context, script_of(form, items), arguments->list, arguments->count,
        numbers, count, scope == GLOBAL));
    for (int k = 0; k < count; ++k) results[k] = (real)numbers[k].re;
}
