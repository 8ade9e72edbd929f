// One source for an extension, a library and a program. It needs the C, C++ and OpenMP runtimes.
#include <cstdio>
#include <string>

extern "C" long answer() {
    long threads = 0;
#pragma omp parallel num_threads(2) reduction(+ : threads)
    threads += 1;
    return std::stol(std::to_string(21 * threads));
}

#ifdef EXTENSION
// The start of CPython's PyModuleDef, which its stable interface fixes, so that no headers are needed.
static struct {
    long references = 1;
    void *type = nullptr, *init = nullptr, *index = nullptr, *copy = nullptr;
    const char *name = "extension", *doc = nullptr;
    long size = -1;
    void *rest[5] = {};
} definition;

extern "C" void *PyModule_Create2(void *, int);
extern "C" int PyModule_AddIntConstant(void *, const char *, long);

extern "C" void *PyInit_extension() {
    void *module = PyModule_Create2(&definition, 3);
    PyModule_AddIntConstant(module, "ANSWER", answer());
    return module;
}
#else
int main() { std::printf("%ld", answer()); }
#endif
