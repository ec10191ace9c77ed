// Stands in for a board: standard input is its serial line, and each frame is printed.
#include "decoder.h"

#include <stdio.h>
#include <stdlib.h>

void cinch_trap(const char *cause, const char *file, uint32_t line, uint32_t column) {
    fprintf(stderr, "%s at %s:%u:%u\n", cause, file, line, column);
    exit(EXIT_FAILURE);
}

static void print_frame(const Frame *frame) {
    printf("frame %u of kind %u:", frame->sequence, frame->kind);
    for (int i = 0; i < frame->length; i++)
        printf(" %02x", frame->payload[i]);
    putchar('\n');
}

int main(void) {
    static Ring ring;
    static Frame frame;
    for (int byte; (byte = getchar()) != EOF;) {
        if (!decoder_push(&ring, (uint32_t)byte)) puts("overrun");
        while (decoder_poll(&ring, &frame))
            print_frame(&frame);
    }
    printf("%u bytes skipped\n", ring.skipped);
}
