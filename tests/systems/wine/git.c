/* A stand-in for git.exe. It hands its call to relay.py, which describes the frames and runs Linux's git. */
#include <winsock2.h>
#include <wchar.h>
#include <windows.h>

static SOCKET relay;

static void send_all(const char *data, int size) {
    for (int sent; size > 0 && (sent = send(relay, data, size, 0)) > 0; size -= sent) data += sent;
}

static int receive_all(char *data, int size) {
    for (int got; size > 0 && (got = recv(relay, data, size, 0)) > 0; size -= got) data += got;
    return size == 0;
}

static void send_frame(char kind, const char *data, int size) {
    send_all(&kind, 1);
    send_all((char *)&size, 4);
    send_all(data, size);
}

static void send_text(char kind, const wchar_t *text) { send_frame(kind, (const char *)text, 2 * wcslen(text)); }

static DWORD WINAPI forward_input(void *unused) {
    static char buffer[65536];
    DWORD size;
    while (ReadFile(GetStdHandle(STD_INPUT_HANDLE), buffer, sizeof buffer, &size, 0) && size)
        send_frame('i', buffer, size);
    send_frame('i', buffer, 0);
    return 0;
}

int wmain(int count, wchar_t **arguments) {
    static wchar_t folder[32768];
    static char buffer[65536];
    struct sockaddr_in address = {AF_INET, htons(47101)};
    WSADATA winsock;
    DWORD written;
    char kind;
    int size;

    WSAStartup(MAKEWORD(2, 2), &winsock);
    relay = socket(AF_INET, SOCK_STREAM, 0);
    address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
    if (connect(relay, (void *)&address, sizeof address)) return 127;

    GetCurrentDirectoryW(32768, folder);
    send_text('c', folder);
    for (int at = 1; at < count; at++) send_text('a', arguments[at]);
    for (wchar_t *variable = GetEnvironmentStringsW(); *variable; variable += wcslen(variable) + 1)
        if (!wcsncmp(variable, L"GIT_", 4)) send_text('e', variable);
    send_frame('g', "", 0);
    CreateThread(0, 0, forward_input, 0, 0, 0);

    while (receive_all(&kind, 1) && receive_all((char *)&size, 4)) {
        if (kind == 'x') TerminateProcess(GetCurrentProcess(), size);
        receive_all(buffer, size);
        WriteFile(GetStdHandle(kind == 'o' ? STD_OUTPUT_HANDLE : STD_ERROR_HANDLE), buffer, size, &written, 0);
    }
    return 128;
}
