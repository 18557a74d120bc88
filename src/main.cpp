#include "jsub/cli/app.hpp"
#include "jsub/cli/terminal/signals.hpp"

int main(int argc, char** argv) {
    return jsub::cli::pass_on_ctrl_c(jsub::cli::run({argv, argv + argc}));
}
