/* An emulator that uses ggponet as Fightcade's does: a good save returns false, four players are
 * asked for, chat has a letter in front, timesync is ignored, and a closed session is used again.
 *
 *   quark:served,GAME,ID.SEAT,PORT,DELAY    quark:direct,GAME,SEAT    quark:stream,GAME
 *   quark:replay,FILE                       quark:synctest            refusals
 *
 * With a second argument, its states leave something out ("lossy"), or it plays on and on ("long"). */

#include <ggponet.h>

#include "tally.h"

static GGPOSession *session;
static Tally tally;
static int seat, is_over, is_lossy, is_synchronizing, unsaved, states_held, reruns;

static bool run_frame(void) {
    static uint8_t inputs[4 * INPUT_SIZE];
    memset(inputs, 0xEE, sizeof inputs);
    tally_press(inputs, seat, tally.frame);
    is_synchronizing = 1;
    bool has_inputs = ggpo_synchronize_input(session, inputs, INPUT_SIZE, 4);
    is_synchronizing = 0;
    if (!has_inputs)
        return false;
    require(inputs[2 * INPUT_SIZE] == 0 && inputs[sizeof inputs - 1] == 0);
    tally.hash += is_lossy ? unsaved++ : 0;
    tally_step(&tally, inputs, 2);
    require(ggpo_advance_frame(session));
    return true;
}

/* Loading a game reads the controls once, whether or not there is a session yet. */
static void read_stray_input(void) {
    uint8_t inputs[4 * INPUT_SIZE] = {0};
    require(!ggpo_synchronize_input(session, inputs, INPUT_SIZE, 4));
}

static bool begin_game(char *game) {
    say("game %s", game);
    read_stray_input();
    return false;
}

static bool save(unsigned char **buffer, int *length, int *checksum, int frame) {
    require((uint32_t)frame == tally.frame);
    *buffer = memcpy(malloc(sizeof tally), &tally, sizeof tally);
    *length = sizeof tally;
    *checksum = tally.hash;
    states_held++;
    return false;
}

static bool load(unsigned char *buffer, int length) {
    require(length == sizeof tally && !is_synchronizing);
    read_stray_input();
    memcpy(&tally, buffer, length);
    return true;
}

static bool log_state(char *file, unsigned char *buffer, int length) {
    require(buffer && length == sizeof tally);
    say("logged %s", file);
    return true;
}

static void free_buffer(void *buffer) {
    states_held--;
    free(buffer);
}

static bool rerun(int flags) {
    require(flags == 0 && run_frame());
    reruns++;
    return true;
}

static bool on_event(GGPOEvent *event) {
    GGPOClientEvent *client = (GGPOClientEvent *)event;
    switch ((int)event->code) {
    case GGPO_EVENTCODE_RUNNING:
        ggpo_client_chat(session, "V15");
        break;
    case GGPOCLIENT_EVENTCODE_MATCHINFO:
        say("match %s %s", client->u.matchinfo.p1, client->u.matchinfo.p2);
        break;
    case GGPOCLIENT_EVENTCODE_SPECTATOR_COUNT_CHANGED:
        say("spectators %d", client->u.spectator_count_changed.count);
        break;
    case GGPOCLIENT_EVENTCODE_CHAT:
        say("chat %s: %s", client->u.chat.username, client->u.chat.text);
        if (!strcmp(client->u.chat.text, "ping"))
            require(ggpo_client_chat(session, "C1,0") && ggpo_client_chat(session, "Tpong"));
        is_over |= !strcmp(client->u.chat.text, "stop");
        break;
    case GGPOCLIENT_EVENTCODE_DISCONNECTED:
        is_over = 1;
    }
    return false;
}

static void report_bout(void) {
    ggpo_client_set_game_event(session, GGPOCLIENT_GAMEEVENT_STARTING, NULL);
    ggpo_client_set_game_event(session, GGPOCLIENT_GAMEEVENT_PLAYER_2, "Ken");
    ggpo_client_set_game_event(session, GGPOCLIENT_GAMEEVENT_PLAYER_1_SCORE, (void *)0);
    ggpo_client_set_game_event(session, GGPOCLIENT_GAMEEVENT_PLAYER_2_SCORE, (void *)2);
    ggpo_client_set_game_event(session, GGPOCLIENT_GAMEEVENT_WINNER, (void *)2);
    ggpo_client_set_game_event(session, GGPOCLIENT_GAMEEVENT_FINISHED, NULL);
}

static void log_through_list(char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    ggpo_logv(session, format, arguments);
    va_end(arguments);
}

static void check_refusals(GGPOSessionCallbacks callbacks) {
    static char huge[5000];
    uint8_t inputs[4 * INPUT_SIZE] = {0};
    memset(huge, 'x', sizeof huge - 1);
    require(!ggpo_start_session(NULL, "tally", 0, NULL, 0, 0));
    require(!ggpo_start_session(&callbacks, "tally", 0, NULL, 0, 2));
    require(!ggpo_client_connect(&callbacks, NULL, NULL, 0));
    require(!ggpo_start_streaming(&callbacks, huge + 4800, NULL, 0));
    require(!ggpo_start_replay(&callbacks, NULL) && !ggpo_start_replay(&callbacks, "missing"));
    require(!ggpo_start_synctest(&callbacks, "tally", 0) && !ggpo_start_synctest(&callbacks, "tally", 9));
    require((session = ggpo_start_synctest(&callbacks, "tally", 1)));
    require(!ggpo_synchronize_input(session, NULL, INPUT_SIZE, 2));
    require(!ggpo_synchronize_input(session, inputs, 0, 2) && !ggpo_synchronize_input(session, inputs, -1, 2));
    require(!ggpo_synchronize_input(session, inputs, 257, 2) && !ggpo_synchronize_input(session, inputs, 1, 9));
    require(!ggpo_advance_frame(session) && !ggpo_get_stats(session, NULL));
    require(!ggpo_client_chat(session, NULL) && !ggpo_client_chat(session, huge));
    require(!ggpo_set_frame_delay(session, 9) && !ggpo_set_frame_display(session, -1));
    require(ggpo_set_frame_display(session, 8));
    require(!ggpo_client_set_game_event(session, GGPOCLIENT_GAMEEVENT_PLAYER_1, NULL));
    require(!ggpo_client_set_game_event(session, GGPOCLIENT_GAMEEVENT_WINNER, (void *)5));
    ggpo_log(session, NULL);
    ggpo_close_session(NULL);
    callbacks.save_game_state = NULL;
    require(!ggpo_start_synctest(&callbacks, "tally", 1));
    say("refused all");
}

int main(int count, char **arguments) {
    GGPOSessionCallbacks callbacks = {begin_game, save, load, log_state, free_buffer, rerun, on_event};
    char *order = arguments[1], *quirk = count > 2 ? arguments[2] : "", game[128];
    int delay = DELAY, plays = 1;
    is_lossy = !strcmp(quirk, "lossy");
    if (sscanf(order, "quark:served,%127[^,],%*[^.].%d,%*d,%d", game, &seat, &delay) == 3)
        session = ggpo_client_connect(&callbacks, game, "match", 7000);
    else if (sscanf(order, "quark:direct,%127[^,],%d", game, &seat) == 2)
        session = ggpo_start_session(&callbacks, game, 0, "127.0.0.1", 0, seat);
    else if (sscanf(order, "quark:stream,%127[^,]", game) == 1)
        plays = 0, session = ggpo_start_streaming(&callbacks, game, "match", 7000);
    else if (!strncmp(order, "quark:replay,", 13))
        plays = 0, session = ggpo_start_replay(&callbacks, order + 13);
    else if (!strcmp(order, "quark:synctest"))
        session = ggpo_start_synctest(&callbacks, "tally", 7);
    else
        return check_refusals(callbacks), 0;
    require(session);
    memset(&callbacks, 0, sizeof callbacks);
    require(!plays || ggpo_set_frame_delay(session, delay));
    ggpo_log(session, "seat %d of %s at %.1f\n", seat, "tally", 59.9);
    log_through_list("delay %d\n", delay);

    /* The checked frame is final on both sides once either has run this far past it. */
    uint32_t last = plays && strcmp(quirk, "long") ? CHECKED_FRAME + 30 : UINT32_MAX;
    GGPONetworkStats stats;
    while (!is_over && tally.frame < last && ggpo_idle(session, 1)) {
        if (run_frame() && tally.frame % 100 == 0)
            say("frame %u", tally.frame), report_bout();
        pause_ms(FRAME_MS - 1);
    }
    require(ggpo_get_stats(session, &stats));
    ggpo_close_session(session);
    require(states_held == 0 && !ggpo_idle(session, 0) && !run_frame());
    say("last %u %08x", tally.frame, tally.hash);
    say("reruns %d", reruns);
    say("ping %d", stats.network.ping);
    tally_report(&tally, 2);
    return 0;
}
