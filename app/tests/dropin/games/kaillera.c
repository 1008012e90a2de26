/* An emulator that uses kailleraclient as FinalBurn Neo does: it looks the exports up by name, passes
 * its infos on the stack, stays inside the game callback while another thread plays, and unloads the
 * library straight after shutting it down.
 *
 *   kaillera LIBRARY LAST_FRAME [returns]
 *
 * With "returns", the game callback returns at once, as RMG-K's does. */

#include <kailleraclient.h>
#include <stdatomic.h>

#include "tally.h"

#ifdef _WIN32
#define open_library LoadLibraryA
#define close_library FreeLibrary
#define find(library, name) (void *)GetProcAddress(library, name)
typedef HANDLE Thread;
#define THREAD(name) static DWORD WINAPI name(void *unused)
#define start_thread(thread, body) (thread = CreateThread(NULL, 0, body, NULL, 0, NULL))
#define join_thread(thread) WaitForSingleObject(thread, INFINITE)
#else
#include <dlfcn.h>
#include <pthread.h>
#define open_library(path) dlopen(path, RTLD_NOW)
#define close_library dlclose
#define find dlsym
typedef pthread_t Thread;
#define THREAD(name) static void *name(void *unused)
#define start_thread(thread, body) pthread_create(&thread, NULL, body, NULL)
#define join_thread(thread) pthread_join(thread, NULL)
#endif

#if defined _WIN32 && !defined _WIN64
#define NAME(name, bytes) "_kaillera" #name "@" #bytes
#else
#define NAME(name, bytes) "kaillera" #name
#endif

#define EXPORTS(X) \
    X(GetVersion, 4) X(Init, 0) X(SetInfos, 4) X(SelectServerDialog, 4) \
    X(ModifyPlayValues, 8) X(ChatSend, 4) X(EndGame, 0) X(Shutdown, 0)
#define DECLARE(name, bytes) __typeof__(kaillera##name) *name;
#define LOOK_UP(name, bytes) require((api.name = find(library, NAME(name, bytes))));
static struct { EXPORTS(DECLARE) } api;

static int seat, players, last_frame, callback_returns;
static atomic_int has_started, has_ended, must_stop;

THREAD(show_dialog) {
    say("dialog %d", api.SelectServerDialog(unused));
    must_stop = 1;
    return 0;
}

static int KAILLERA_CALL on_game(char *game, int player, int count) {
    say("start %s as %d of %d", game, player, count);
    seat = player - 1, players = count;
    has_ended = 0;
    has_started = 1;
    while (!callback_returns && !has_ended)
        pause_ms(1);
    return 0;
}

static void KAILLERA_CALL on_chat(char *name, char *text) {
    say("chat %s: %s", name, text);
    if (!strcmp(text, "ping"))
        require(api.ChatSend("pong") == 0);
    if (!strcmp(text, "stop"))
        must_stop = 1;
}

static void KAILLERA_CALL on_drop(char *name, int player) {
    say("dropped %s as %d", name, player);
}

static void KAILLERA_CALL on_question(char *game) {
    say("about %s", game);
}

static void set_infos(void) {
    char name[] = "Tally 1.0", games[] = "Chess\0Tally\0Tally II\0";
    kailleraInfos infos = {name, games, NULL, on_chat, on_drop, on_question};
    require(api.SetInfos(NULL) == -1 && api.SetInfos(&infos) == -1 && api.SelectServerDialog(NULL) == -1);
    infos.gameCallback = on_game;
    require(api.SetInfos(&infos) == 0);
    /* Through a volatile pointer, or the compiler would leave dead memory as it is. */
    void *(*volatile wipe)(void *, int, size_t) = memset;
    wipe(name, '!', sizeof name), wipe(games, '!', sizeof games), wipe(&infos, '!', sizeof infos);
}

static void play(void) {
    Tally tally = {0};
    uint8_t inputs[8 * INPUT_SIZE];
    require(api.ModifyPlayValues(NULL, 1) == -1 && api.ModifyPlayValues(inputs, 257) == -1);
    require(api.ModifyPlayValues(inputs, -1) == -1 && api.ChatSend(NULL) == -1);
    while (tally.frame < (uint32_t)last_frame) {
        tally_press(inputs, seat, tally.frame);
        int length = api.ModifyPlayValues(inputs, INPUT_SIZE);
        if (length == -1)
            break;
        require(length == players * INPUT_SIZE);
        tally_step(&tally, inputs, players);
        if (tally.frame % 100 == 0)
            say("frame %u", tally.frame);
        pause_ms(1);
    }
    require(api.EndGame() == 0 && api.ModifyPlayValues(inputs, INPUT_SIZE) == -1);
    say("final %08x", tally.hash);
    tally_report(&tally, players);
}

int main(int count, char **arguments) {
    void *library = open_library(arguments[1]);
    last_frame = atoi(arguments[2]), callback_returns = count > 3;
    require(library);
    EXPORTS(LOOK_UP)
    char version[16];
    require(api.GetVersion(NULL) == -1 && api.GetVersion(version) == 0 && api.Init() == 0);
    say("version %s", version);
    set_infos();

    Thread dialog;
    start_thread(dialog, show_dialog);
    while (!must_stop) {
        if (atomic_exchange(&has_started, 0)) {
            play();
            has_ended = 1;
        }
        pause_ms(1);
    }
    require(api.Shutdown() == 0);
    join_thread(dialog);
    close_library(library);
    pause_ms(50);
    say("unloaded");
    return 0;
}
