// Workload.cinch and the modules that it imports, as one would write them in C: with no checks but the
// codec's.
#include <stdint.h>

extern volatile uint32_t seed __asm__("__stack_start");

static struct {
    uint8_t slots[64];
    uint32_t first, count;
} ring;
static int32_t integral, previous, plant;

static void push(uint8_t byte) {
    if (ring.count < 64) ring.slots[(ring.first + ring.count++) % 64] = byte;
}

static int pop(void) {
    if (ring.count == 0) return -1;
    uint8_t byte = ring.slots[ring.first];
    ring.first = (ring.first + 1) % 64;
    ring.count--;
    return byte;
}

static void encode(const uint8_t *message, int length, uint8_t *wire) {
    int code_at = 0;
    for (int i = 0; i < length; i++) {
        if (message[i]) {
            wire[i + 1] = message[i];
        } else {
            wire[code_at] = (uint8_t)(i + 1 - code_at);
            code_at = i + 1;
        }
    }
    wire[code_at] = (uint8_t)(length + 1 - code_at);
}

static int decode(const uint8_t *wire, int length, uint8_t *message) {
    if (length < 1 || length > 31) return 0;
    uint8_t to_code = wire[0];
    for (int i = 1; i < length; i++) {
        if (to_code == 0) return 0;
        message[i - 1] = to_code == 1 ? 0 : wire[i];
        to_code = to_code == 1 ? wire[i] : to_code - 1;
    }
    return to_code == 1;
}

static int32_t within(int32_t limit, int32_t value) {
    return value < -limit ? -limit : value > limit ? limit : value;
}

static int32_t step(int32_t error) {
    integral = within(8000, integral + error);
    int32_t drive = 384 * error + 48 * integral + 32 * (error - previous);
    previous = error;
    return within(1000, drive / 256);
}

static void send(uint32_t round) {
    uint8_t message[32] = {0}, wire[32] = {0};
    for (uint32_t i = 0; i < 24; i++)
        message[i] = (round + i) * 37 & 0xF1;
    encode(message, 24, wire);
    for (int i = 0; i < 25; i++)
        push(wire[i]);
}

static int32_t receive(void) {
    uint8_t message[32] = {0}, wire[32] = {0};
    int length = 0;
    for (int byte; length < 32 && (byte = pop()) >= 0;)
        wire[length++] = (uint8_t)byte;
    return decode(wire, length, message) ? message[3] : 0;
}

int main(void) {
    seed = 0;
    for (uint32_t round = 0; round < 100; round++) {
        send(round + seed);
        int32_t drive = step(receive() - plant);
        plant += (drive - plant) / 4;
    }
    return (plant & 63) + 1;
}
