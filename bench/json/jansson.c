/* The peer of examples/json: reads the JSON file that it is given, and prints it again. */
#include <jansson.h>
#include <stdio.h>

int main(int argc, char **argv) {
    if (argc != 2) {
        fputs("usage: jansson FILE\n", stderr);
        return 2;
    }
    json_error_t error;
    json_t *document = json_load_file(argv[1], 0, &error);
    if (!document) {
        fprintf(stderr, "%s:%d:%d: %s\n", argv[1], error.line, error.column, error.text);
        return 1;
    }
    int failed = json_dumpf(document, stdout, JSON_ENSURE_ASCII);
    json_decref(document);
    return failed != 0;
}
