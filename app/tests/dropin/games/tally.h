/* The game that both test emulators run: a hash of every input, with scripted players. */

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifdef _WIN32
#include <windows.h>
#define pause_ms Sleep
#else
#include <unistd.h>
#define pause_ms(milliseconds) usleep((milliseconds) * 1000)
#endif

enum { INPUT_SIZE = 3, DELAY = 2, CHECKED_FRAME = 300, FRAME_MS = 8 };

#define say(...) (printf(__VA_ARGS__), puts(""), fflush(stdout))
#define require(holds) ((holds) ? (void)0 : (say("failed: %s", #holds), exit(1)))

typedef struct {
    uint32_t frame, hash, checked_hash;
} Tally;

static void tally_step(Tally *tally, const uint8_t *inputs, int players) {
    for (int at = 0; at < players * INPUT_SIZE; at++)
        tally->hash = (tally->hash ^ inputs[at]) * 16777619u + 1;
    if (++tally->frame == CHECKED_FRAME)
        tally->checked_hash = tally->hash;
}

/* What the player in `seat` holds while `frame` is on the screen. */
static void tally_press(uint8_t *input, int seat, uint32_t frame) {
    uint32_t buttons = (frame / (4 + seat) + 1) * 2654435761u + seat;
    for (int at = 0; at < INPUT_SIZE; at++)
        input[at] = buttons >> 8 * at;
}

/* Prints the hash of the game as it was played, and as it comes out with no network at all. */
static void tally_report(const Tally *played, int players) {
    Tally alone = {0};
    while (alone.frame < CHECKED_FRAME) {
        uint8_t inputs[8 * INPUT_SIZE] = {0};
        for (int seat = 0; seat < players && alone.frame >= DELAY; seat++)
            tally_press(inputs + seat * INPUT_SIZE, seat, alone.frame - DELAY);
        tally_step(&alone, inputs, players);
    }
    say("checksum %08x expected %08x", played->checked_hash, alone.checked_hash);
}
