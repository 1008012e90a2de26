/* Farcouch's ggponet: rollback for two, in GGPO's older client interface.
 *
 * Every function is cdecl, and every callback runs on the thread that called the library. A null
 * or oversized argument, or a closed session, is refused with false, 0 or NULL. Strings are UTF-8. */

#ifndef FARCOUCH_GGPONET_H
#define FARCOUCH_GGPONET_H

#include <stdarg.h>
#include <stdbool.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct GGPOSession GGPOSession;

typedef enum {
    GGPO_EVENTCODE_CONNECTED_TO_PEER = 1000,
    GGPO_EVENTCODE_SYNCHRONIZING_WITH_PEER = 1001,
    GGPO_EVENTCODE_RUNNING = 1002,
    GGPO_EVENTCODE_DISCONNECTED_FROM_PEER = 1003,
    GGPO_EVENTCODE_TIMESYNC = 1004 /* Never sent: the side that leads is refused a frame instead. */
} GGPOEventCode;

typedef struct {
    GGPOEventCode code;
    union {
        struct { int count, total; } synchronizing;
        struct { int frames_ahead; } timesync;
    } u;
} GGPOEvent;

typedef enum {
    GGPOCLIENT_EVENTCODE_CONNECTING = 5000,
    GGPOCLIENT_EVENTCODE_CONNECTED = 5001,
    GGPOCLIENT_EVENTCODE_RETREIVING_MATCHINFO = 5002,
    GGPOCLIENT_EVENTCODE_MATCHINFO = 5003,
    GGPOCLIENT_EVENTCODE_SPECTATOR_COUNT_CHANGED = 5004,
    GGPOCLIENT_EVENTCODE_CHAT = 5005,
    GGPOCLIENT_EVENTCODE_DISCONNECTED = 5006
} GGPOClientEventCode;

/* What on_event is given when the code is 5000 or more. Its strings last until on_event returns. */
typedef struct {
    GGPOClientEventCode code;
    union {
        struct { char *p1, *p2, *blurb; } matchinfo;
        struct { int count; } spectator_count_changed;
        struct { char *username, *text; } chat;
    } u;
} GGPOClientEvent;

typedef enum {
    GGPOCLIENT_GAMEEVENT_STARTING = 6000,
    /* The data is the name of the player's character. */
    GGPOCLIENT_GAMEEVENT_PLAYER_1 = 6002,
    GGPOCLIENT_GAMEEVENT_PLAYER_2,
    GGPOCLIENT_GAMEEVENT_PLAYER_3,
    GGPOCLIENT_GAMEEVENT_PLAYER_4,
    /* The data is a number, cast to a pointer. The winner is counted from 1. */
    GGPOCLIENT_GAMEEVENT_PLAYER_1_SCORE,
    GGPOCLIENT_GAMEEVENT_PLAYER_2_SCORE,
    GGPOCLIENT_GAMEEVENT_PLAYER_3_SCORE,
    GGPOCLIENT_GAMEEVENT_PLAYER_4_SCORE,
    GGPOCLIENT_GAMEEVENT_WINNER,
    GGPOCLIENT_GAMEEVENT_FINISHED
} GGPOClientGameEventType;

/* The table is copied, and the results are ignored. begin_game, log_game_state and on_event may be null. */
typedef struct {
    /* Load this game. It is called before the function that starts the session returns. */
    bool (*begin_game)(char *game);
    /* Allocate a copy of the state before `frame`. The two players' checksums are compared. */
    bool (*save_game_state)(unsigned char **buffer, int *length, int *checksum, int frame);
    bool (*load_game_state)(unsigned char *buffer, int length);
    /* Describe a state in a file, after the sync test has failed. */
    bool (*log_game_state)(char *file, unsigned char *buffer, int length);
    void (*free_buffer)(void *buffer);
    /* Run one frame unseen, calling ggpo_synchronize_input and ggpo_advance_frame as usual. */
    bool (*advance_frame)(int flags);
    bool (*on_event)(GGPOEvent *event);
} GGPOSessionCallbacks;

typedef struct {
    struct {
        int predict_queue_len; /* Frames that may still be run again. */
        int send_queue_len;    /* Our inputs of the last round trip. */
        int recv_queue_len;    /* Their inputs that wait for their frames. */
        int ping;              /* The round trip, in milliseconds. */
        int kbps_sent;         /* Inputs alone, without headers or repeats. */
    } network;
    struct { int local_frames_behind, remote_frames_behind; } timesync;
} GGPONetworkStats;

/* These three connect to Farcouch, and start it if need be. The room finds the other players, so
 * addresses, ports and match ids are ignored. A game's name has up to 127 bytes. `player` is 0 or 1. */
GGPOSession *ggpo_start_session(GGPOSessionCallbacks *callbacks, char *game, int local_port,
                                char *remote_ip, int remote_port, int player);
GGPOSession *ggpo_client_connect(GGPOSessionCallbacks *callbacks, char *game, char *match_id, int port);
GGPOSession *ggpo_start_streaming(GGPOSessionCallbacks *callbacks, char *game, char *match_id, int port);

/* These two need no Farcouch. The sync test rolls back and compares every 1 to 8 `frames`. */
GGPOSession *ggpo_start_replay(GGPOSessionCallbacks *callbacks, char *file);
GGPOSession *ggpo_start_synctest(GGPOSessionCallbacks *callbacks, char *game, int frames);

/* Frees every saved state. The library can be unloaded straight afterwards. */
void ggpo_close_session(GGPOSession *session);

/* Call it between frames. It delivers events, rolls back, and waits up to `milliseconds` for news.
 * It gives false once the session is over. */
bool ggpo_idle(GGPOSession *session, int milliseconds);

/* `values` has room for `players` (up to 8) inputs of `size` (up to 256) bytes. Ours goes in at its
 * start, and all come back. On false, skip this frame and try again at the next. */
bool ggpo_synchronize_input(GGPOSession *session, void *values, int size, int players);

/* Call it after each frame. It saves the game, and may roll back. */
bool ggpo_advance_frame(GGPOSession *session);

/* Asks for 0 to 8 frames of delay, and gives 1. The room uses the highest that a player asks for. */
int ggpo_set_frame_delay(GGPOSession *session, int frames);
int ggpo_set_frame_display(GGPOSession *session, int frames); /* The same. */

bool ggpo_get_stats(GGPOSession *session, GGPONetworkStats *stats);
bool ggpo_client_chat(GGPOSession *session, char *text);
bool ggpo_client_set_game_event(GGPOSession *session, GGPOClientGameEventType type, void *data);

/* They append to the file that the environment variable FARCOUCH_LOG names, if it is set. */
void ggpo_log(GGPOSession *session, char *format, ...);
void ggpo_logv(GGPOSession *session, char *format, va_list arguments);

#ifdef __cplusplus
}
#endif

#endif
