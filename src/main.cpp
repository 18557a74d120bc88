#include "jsub/cli/app.hpp"

int main(int argc, char** argv) {
    return jsub::cli::run({argv, argv + argc});
}
