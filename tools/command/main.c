// `skein`: one process.
#include "command.h"

int main(int count, char **arguments) {
    return run_command(count, arguments, (launch){0});
}
