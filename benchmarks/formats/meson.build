executable('bench_text', 'text.cpp', dependencies: microbenchmark)
