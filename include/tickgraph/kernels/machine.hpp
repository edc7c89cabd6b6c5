#pragma once

#include <string>
#include <string_view>
#include <vector>

/// How the library uses the processor. These settings hold for the whole process: change them
/// while no other thread is computing.
namespace tickgraph {

/// Lets large operations use up to `count` threads, from 1 to 256. The default is 1.
///
/// Results repeat bit for bit at a given count. OpenBLAS's own thread count plays no part, and is
/// as the program left it whenever no call into the library is running.
void set_threads(long long count);
int threads();

/// The instruction sets that this machine and this build both have, the best first: "avx512",
/// "avx2" and "baseline" on x86-64, "neon" on AArch64, and "baseline" elsewhere.
std::vector<std::string> instruction_sets();

/// The instruction set in use. It starts as the one that the environment variable
/// TICKGRAPH_INSTRUCTION_SET names, or else the best. If the variable names none of
/// `instruction_sets()`, this call and every computation throw an Error.
std::string instruction_set();

/// Chooses one of `instruction_sets()`, or throws an Error. Valid Vars keep their values, though
/// another instruction set may round differently. OpenBLAS makes its own choice.
void set_instruction_set(std::string_view name);

/// The processor family that OpenBLAS chose its kernels for, such as "Haswell".
std::string blas_core();

/// OpenBLAS's name and version, such as "OpenBLAS 0.3.21".
std::string blas_version();

}  // namespace tickgraph
