/* Farcouch's kailleraclient: lockstep for up to eight.
 *
 * Every function may be called from any thread and from a callback. Each gives 0, or -1 for a null
 * or oversized argument, unless its comment says otherwise. Names and chat are UTF-8. */

#ifndef FARCOUCH_KAILLERACLIENT_H
#define FARCOUCH_KAILLERACLIENT_H

#ifdef _WIN32
#define KAILLERA_CALL __stdcall
#else
#define KAILLERA_CALL
#endif

#ifdef __cplusplus
extern "C" {
#endif

typedef struct {
    /* Up to 128 characters. Everyone in a room must have the same. */
    char *appName;
    /* Each name ends in a NUL, and another NUL ends the list. */
    char *gameList;
    /* Start this game as `player`, from 1. It runs on the dialog's thread, and may stay for the whole game. */
    int(KAILLERA_CALL *gameCallback)(char *game, int player, int players);
    /* These three may be null. They run on the dialog's thread, or inside kailleraModifyPlayValues. */
    void(KAILLERA_CALL *chatReceivedCallback)(char *name, char *text);
    void(KAILLERA_CALL *clientDroppedCallback)(char *name, int player);
    void(KAILLERA_CALL *moreInfosCallback)(char *game);
} kailleraInfos;

/* `version` has room for 16 bytes. */
int KAILLERA_CALL kailleraGetVersion(char *version);

int KAILLERA_CALL kailleraInit(void);

/* Everything is copied, so it may be on the stack. */
int KAILLERA_CALL kailleraSetInfos(kailleraInfos *infos);

/* Connects to Farcouch, which is the lobby, and starts it if need be. It serves the thread's windows
 * until the player disconnects the emulator there, Farcouch quits, or kailleraShutdown is called. */
int KAILLERA_CALL kailleraSelectServerDialog(void *parent);

/* Our input of `size` (up to 256) bytes goes in at the start of `values`, and every player's comes
 * back. It waits for them, and gives their length, or -1 once the game is over. It never gives 0:
 * the first frames of the delay, and the inputs of a player who has left, are zeros. */
int KAILLERA_CALL kailleraModifyPlayValues(void *values, int size);

int KAILLERA_CALL kailleraChatSend(char *text);

/* Leaves the game. The others play on. */
int KAILLERA_CALL kailleraEndGame(void);

/* The library can be unloaded straight afterwards, once the caller's own threads have left it. */
int KAILLERA_CALL kailleraShutdown(void);

#ifdef __cplusplus
}
#endif

#endif
