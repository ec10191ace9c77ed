// Runs a library's kernel on a file's bytes, ROUNDS times, as Kernels.cinch does.
#include <libdeflate.h>
#include <simdjson.h>

#include <cstdio>
#include <cstdlib>
#include <string>

int main(int argc, char **argv) {
    simdjson::padded_string bytes;
    if (argc != 4 || simdjson::padded_string::load(argv[2]).get(bytes)) return 2;
    bool validates = std::string(argv[1]) == "utf8";
    long total = 0;
    for (long round = 0, rounds = atol(argv[3]); round < rounds; round++) {
        const char *part = bytes.data() + (round & 1);
        size_t size = bytes.size() - (round & 1);
        total += validates ? simdjson::validate_utf8(part, size) : libdeflate_adler32(1, part, size);
    }
    printf("%ld\n", total);
}
