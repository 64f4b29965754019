/* The tables. Rates are round figures for one core: they only have to rank schedules. */
#include "target/known.h"

/* clang-format off */
/* Kinds of Core, by their issue slots. */
#define SINGLE         {1, 1, 1, 4}
#define DUAL           {1, 1, 2, 8}
#define QUAD           {2, 2, 4, 24}
#define QUAD_STREAMING {2, 2, 4, 24, .streams_best_unaided = true}
#define OCTAL          {4, 3, 8, 24}

static const Feature x86_features[] = {
    {"sse",             ""},
    {"sse2",            "sse"},
    {"sse3",            "sse2",                WORD_CPUID_1_ECX, 0},
    {"ssse3",           "sse3",                WORD_CPUID_1_ECX, 9},
    {"sse4.1",          "ssse3",               WORD_CPUID_1_ECX, 19},
    {"sse4.2",          "sse4.1",              WORD_CPUID_1_ECX, 20},
    {"sse4a",           "sse3",                WORD_CPUID_80000001_ECX, 6},
    {"popcnt",          "",                    WORD_CPUID_1_ECX, 23},
    {"cx16",            "",                    WORD_CPUID_1_ECX, 13},
    {"sahf",            "",                    WORD_CPUID_80000001_ECX, 0},
    {"lzcnt",           "",                    WORD_CPUID_80000001_ECX, 5},
    {"movbe",           "",                    WORD_CPUID_1_ECX, 22},
    {"bmi",             "",                    WORD_CPUID_7_EBX, 3},
    {"bmi2",            "",                    WORD_CPUID_7_EBX, 8},
    {"gfni",            "sse2",                WORD_CPUID_7_ECX, 8},
    {"avx",             "sse4.2",              WORD_CPUID_1_ECX, 28},
    {"f16c",            "avx",                 WORD_CPUID_1_ECX, 29},
    {"fma",             "avx",                 WORD_CPUID_1_ECX, 12},
    {"avx2",            "avx",                 WORD_CPUID_7_EBX, 5},
    {"avxvnni",         "avx2",                WORD_CPUID_7_1_EAX, 4},
    {"avx512f",         "avx2 fma f16c",       WORD_CPUID_7_EBX, 16},
    {"avx512cd",        "avx512f",             WORD_CPUID_7_EBX, 28},
    {"avx512dq",        "avx512f",             WORD_CPUID_7_EBX, 17},
    {"avx512bw",        "avx512f",             WORD_CPUID_7_EBX, 30},
    {"avx512vl",        "avx512f",             WORD_CPUID_7_EBX, 31},
    {"avx512ifma",      "avx512f",             WORD_CPUID_7_EBX, 21},
    {"avx512vnni",      "avx512f",             WORD_CPUID_7_ECX, 11},
    {"avx512vpopcntdq", "avx512f",             WORD_CPUID_7_ECX, 14},
    {"avx512vbmi",      "avx512bw",            WORD_CPUID_7_ECX, 1},
    {"avx512vbmi2",     "avx512bw",            WORD_CPUID_7_ECX, 6},
    {"avx512bitalg",    "avx512bw",            WORD_CPUID_7_ECX, 12},
    {"avx512bf16",      "avx512bw",            WORD_CPUID_7_1_EAX, 5},
    {"avx512fp16",      "avx512bw avx512dq avx512vl", WORD_CPUID_7_EDX, 23},
    {0},
};

#define V2 "sse4.2 popcnt cx16 sahf"
#define V3 V2 " avx2 fma f16c bmi bmi2 lzcnt movbe"
#define V4 V3 " avx512cd avx512dq avx512bw avx512vl"
#define ICE_LAKE V4 " gfni avx512ifma avx512vnni avx512vpopcntdq avx512vbmi avx512vbmi2 avx512bitalg"
#define SAPPHIRE_RAPIDS ICE_LAKE " avxvnni avx512bf16 avx512fp16"

static const Cpu x86_cpus[] = {
    /* name            features                              L1  L2    flops L2  memory */
    {"x86-64",         "sse2",                               32, 256,  24,   30, 10,  QUAD},
    {"x86-64-v2",      V2,                                   32, 256,  24,   30, 10,  QUAD},
    {"x86-64-v3",      V3,                                   32, 512,  96,   60, 15,  QUAD},
    {"x86-64-v4",      V4,                                   32, 1024, 150,  60, 10,  QUAD},
    {"core2",          "ssse3 cx16 sahf",                    32, 2048, 20,   15, 5,   QUAD},
    {"nehalem",        V2,                                   32, 256,  22,   25, 8,   QUAD},
    {"westmere",       V2,                                   32, 256,  22,   25, 8,   QUAD},
    {"silvermont",     V2 " movbe",                          24, 512,  10,   12, 5,   DUAL},
    {"goldmont",       V2 " movbe",                          24, 512,  16,   15, 6,   DUAL},
    {"sandybridge",    V2 " avx",                            32, 256,  48,   35, 10,  QUAD},
    {"ivybridge",      V2 " avx f16c",                       32, 256,  48,   35, 10,  QUAD},
    {"haswell",        V3,                                   32, 256,  90,   40, 10,  QUAD},
    {"broadwell",      V3,                                   32, 256,  90,   40, 10,  QUAD},
    {"skylake",        V3,                                   32, 256,  110,  60, 15,  QUAD},
    {"alderlake",      V3 " gfni avxvnni",                   48, 1280, 130,  100, 25, QUAD},
    {"raptorlake",     V3 " gfni avxvnni",                   48, 2048, 140,  100, 25, QUAD},
    {"meteorlake",     V3 " gfni avxvnni",                   48, 2048, 130,  100, 25, QUAD},
    {"skylake-avx512", V4,                                   32, 1024, 150,  60, 10,  QUAD},
    {"cascadelake",    V4 " avx512vnni",                     32, 1024, 150,  60, 10,  QUAD},
    {"cooperlake",     V4 " avx512vnni avx512bf16",          32, 1024, 150,  60, 10,  QUAD},
    {"icelake-client", ICE_LAKE,                             48, 512,  100,  80, 15,  QUAD},
    {"icelake-server", ICE_LAKE,                             48, 1280, 170,  80, 12,  QUAD},
    {"tigerlake",      ICE_LAKE,                             48, 1280, 120,  90, 18,  QUAD},
    {"rocketlake",     ICE_LAKE,                             48, 512,  130,  90, 20,  QUAD},
    {"sapphirerapids", SAPPHIRE_RAPIDS,                      48, 2048, 180,  90, 10,  QUAD},
    {"emeraldrapids",  SAPPHIRE_RAPIDS,                      48, 2048, 180,  90, 10,  QUAD},
    {"graniterapids",  SAPPHIRE_RAPIDS,                      48, 2048, 190,  90, 12,  QUAD},
    {"znver1",         V3 " sse4a",                          32, 512,  52,   60, 15,  QUAD},
    {"znver2",         V3 " sse4a",                          32, 512,  100,  80, 18,  QUAD},
    {"znver3",         V3 " sse4a",                          32, 512,  104,  90, 20,  QUAD_STREAMING},
    {"znver4",         ICE_LAKE " sse4a avx512bf16",         32, 1024, 118,  100, 30, QUAD},
    {"znver5",         ICE_LAKE " sse4a avx512bf16 avxvnni", 48, 1024, 250,  180, 35, QUAD},
    {0},
};

static const Feature aarch64_features[] = {
    {"fp-armv8", "",         WORD_HWCAP, 0},
    {"neon",     "fp-armv8", WORD_HWCAP, 1},
    {"crc",      "",         WORD_HWCAP, 7},
    {"lse",      "",         WORD_HWCAP, 8},
    {"fullfp16", "fp-armv8", WORD_HWCAP, 9},
    {"rdm",      "neon",     WORD_HWCAP, 12},
    {"dotprod",  "neon",     WORD_HWCAP, 20},
    {"sve",      "fullfp16", WORD_HWCAP, 22},
    {"sve2",     "sve",      WORD_HWCAP2, 1},
    {"i8mm",     "",         WORD_HWCAP2, 13},
    {"bf16",     "",         WORD_HWCAP2, 14},
    {0},
};

#define V8_2 "crc lse fullfp16 rdm dotprod"

static const Cpu aarch64_cpus[] = {
    {"generic",     "neon",                 32,  512,  32,  30, 10, QUAD},
    {"cortex-a53",  "neon crc",             32,  256,  10,  8,  2,  DUAL},
    {"cortex-a55",  V8_2,                   32,  128,  14,  12, 4,  DUAL},
    {"cortex-a57",  "neon crc",             32,  512,  15,  15, 4,  QUAD},
    {"cortex-a72",  "neon crc",             32,  512,  14,  15, 4,  QUAD},
    {"cortex-a73",  "neon crc",             64,  512,  16,  18, 5,  QUAD},
    {"cortex-a76",  V8_2,                   64,  512,  38,  45, 12, QUAD},
    {"cortex-a78",  V8_2,                   64,  512,  42,  50, 15, QUAD},
    {"cortex-x1",   V8_2,                   64,  1024, 88,  70, 18, OCTAL},
    {"neoverse-n1", V8_2,                   64,  1024, 40,  45, 15, QUAD},
    {"neoverse-n2", V8_2 " sve2 i8mm bf16", 64,  1024, 48,  60, 18, QUAD},
    {"neoverse-v1", V8_2 " sve i8mm bf16",  64,  1024, 82,  70, 25, OCTAL},
    {"neoverse-v2", V8_2 " sve2 i8mm bf16", 64,  1024, 90,  80, 25, OCTAL},
    {"apple-m1",    V8_2,                   128, 3072, 100, 80, 55, OCTAL},
    {"apple-m2",    V8_2 " i8mm bf16",      128, 4096, 110, 85, 60, OCTAL},
    {"apple-m3",    V8_2 " i8mm bf16",      128, 4096, 125, 95, 60, OCTAL},
    {0},
};

/* Linux shows no bit for "v7", but a CPU with any of the later rows has it. */
static const Feature arm_features[] = {
    {"v7",        ""},
    {"vfp2",      "",        WORD_HWCAP, 6},
    {"vfp3d16",   "v7 vfp2", WORD_HWCAP, 13},
    {"vfp3",      "vfp3d16", WORD_HWCAP, 19},
    {"neon",      "vfp3",    WORD_HWCAP, 12},
    {"vfp4",      "vfp3",    WORD_HWCAP, 16},
    {"hwdiv-arm", "v7",      WORD_HWCAP, 17},
    {0},
};

static const Cpu arm_cpus[] = {
    {"generic",      "neon",                32, 256, 4,    4,   1.5, QUAD},
    {"arm926ej-s",   "",                    16, 64,  0.01, 0.4, 0.2, SINGLE},
    {"arm1136jf-s",  "vfp2",                16, 128, 0.3,  0.8, 0.4, SINGLE},
    {"arm1176jzf-s", "vfp2",                16, 128, 0.3,  0.8, 0.4, SINGLE},
    {"cortex-a5",    "neon vfp4",           32, 256, 1.5,  3,   1,   SINGLE},
    {"cortex-a7",    "neon vfp4 hwdiv-arm", 32, 256, 2,    4,   1.5, DUAL},
    {"cortex-a8",    "neon",                32, 256, 4,    4,   1,   DUAL},
    {"cortex-a9",    "neon",                32, 256, 4,    4,   1,   DUAL},
    {"cortex-a15",   "neon vfp4 hwdiv-arm", 32, 512, 14,   12,  4,   QUAD},
    {0},
};

static const Feature cortex_m_features[] = {
    {"dsp",           ""},
    {"vfp4d16sp",     ""},
    {"fp-armv8d16sp", "vfp4d16sp"},
    {"fp64",          "vfp4d16sp"},
    {0},
};

/* These have no second cache: the figure keeps tiles small beside their RAM. A double-precision
 * unit is optional even on the M7, so it has to be asked for. */
static const Cpu cortex_m_cpus[] = {
    {"cortex-m0",     "",                  8,  32, 0.002, 0.05, 0.05, SINGLE, "thumbv6m"},
    {"cortex-m0plus", "",                  8,  32, 0.002, 0.05, 0.05, SINGLE, "thumbv6m"},
    {"cortex-m3",     "",                  8,  32, 0.004, 0.15, 0.15, SINGLE, "thumbv7m"},
    {"cortex-m4",     "dsp vfp4d16sp",     8,  32, 0.1,   0.3,  0.3,  SINGLE, "thumbv7em"},
    {"cortex-m7",     "dsp fp-armv8d16sp", 16, 64, 0.4,   1.5,  0.8,  DUAL,   "thumbv7em"},
    {"cortex-m33",    "dsp fp-armv8d16sp", 8,  32, 0.1,   0.3,  0.3,  SINGLE, "thumbv8m.main"},
    {0},
};

/* Linux shows each single-letter extension at its place in the alphabet. */
static const Feature riscv_features[] = {
    {"m",   "",  WORD_HWCAP, 'm' - 'a'},
    {"a",   "",  WORD_HWCAP, 'a' - 'a'},
    {"f",   "",  WORD_HWCAP, 'f' - 'a'},
    {"d",   "f", WORD_HWCAP, 'd' - 'a'},
    {"c",   "",  WORD_HWCAP, 'c' - 'a'},
    {"v",   "d", WORD_HWCAP, 'v' - 'a'},
    {0},
};

static const Cpu riscv_cpus[] = {
    {"generic-rv64", "m a d c", 32, 512, 3, 6, 2, DUAL},
    {"sifive-u74",   "m a d c", 32, 512, 3, 6, 2, DUAL},
    {0},
};

static const Feature wasm_features[] = {
    {"sign-ext",            ""},
    {"nontrapping-fptoint", ""},
    {"bulk-memory",         ""},
    {"simd128",             ""},
    {0},
};

static const Cpu wasm_cpus[] = {
    {"mvp",     "",                                                 32, 256, 5,  20, 10, QUAD},
    {"generic", "sign-ext nontrapping-fptoint bulk-memory simd128", 32, 256, 20, 30, 10, QUAD},
    {0},
};

static const Family x86      = {ARCH_X86_64,  8, x86_features,      x86_cpus,      4};
static const Family aarch64  = {ARCH_AARCH64, 8, aarch64_features,  aarch64_cpus,  1};
static const Family arm      = {ARCH_ARM,     4, arm_features,      arm_cpus,      1, "vfp2"};
static const Family cortex_m = {ARCH_ARM,     4, cortex_m_features, cortex_m_cpus, 1, "vfp4d16sp"};
static const Family riscv    = {ARCH_RISCV64, 8, riscv_features,    riscv_cpus,    1};
static const Family wasm     = {ARCH_WASM32,  4, wasm_features,     wasm_cpus,     2};

const Platform known_platforms[] = {
    {"x86_64-linux-gnu",       "x86_64-unknown-linux-gnu",          &x86,      FORMAT_ELF,    SYSTEM_LINUX, "x86-64-v3",    "sse2"},
    {"x86_64-linux-musl",      "x86_64-unknown-linux-musl",         &x86,      FORMAT_ELF,    SYSTEM_LINUX, "x86-64-v3",    "sse2"},
    {"x86_64-linux-android",   "x86_64-unknown-linux-android",      &x86,      FORMAT_ELF,    SYSTEM_LINUX, "x86-64-v2",    "sse2"},
    {"x86_64-freebsd",         "x86_64-unknown-freebsd",            &x86,      FORMAT_ELF,    SYSTEM_OTHER, "x86-64-v3",    "sse2"},
    {"x86_64-macos",           "x86_64-apple-macosx10.13.0",        &x86,      FORMAT_MACH_O, SYSTEM_OTHER, "x86-64-v3",    "sse2"},
    {"x86_64-windows-msvc",    "x86_64-pc-windows-msvc",            &x86,      FORMAT_COFF,   SYSTEM_OTHER, "x86-64-v3",    "sse2"},
    {"x86_64-windows-gnu",     "x86_64-w64-windows-gnu",            &x86,      FORMAT_COFF,   SYSTEM_OTHER, "x86-64-v3",    "sse2"},
    {"aarch64-linux-gnu",      "aarch64-unknown-linux-gnu",         &aarch64,  FORMAT_ELF,    SYSTEM_LINUX, "generic",      "fp-armv8"},
    {"aarch64-linux-musl",     "aarch64-unknown-linux-musl",        &aarch64,  FORMAT_ELF,    SYSTEM_LINUX, "generic",      "fp-armv8"},
    {"aarch64-linux-android",  "aarch64-unknown-linux-android",     &aarch64,  FORMAT_ELF,    SYSTEM_LINUX, "generic",      "fp-armv8"},
    {"aarch64-freebsd",        "aarch64-unknown-freebsd",           &aarch64,  FORMAT_ELF,    SYSTEM_OTHER, "generic",      "fp-armv8"},
    {"aarch64-elf",            "aarch64-unknown-none-elf",          &aarch64,  FORMAT_ELF,    SYSTEM_NONE,  "generic",      "fp-armv8"},
    {"aarch64",                "aarch64-unknown-none",              &aarch64,  FORMAT_ELF,    SYSTEM_NONE,  "generic",      "fp-armv8", .is_strictly_aligned = true},
    {"aarch64-macos",          "arm64-apple-macosx11.0.0",          &aarch64,  FORMAT_MACH_O, SYSTEM_OTHER, "apple-m1",     "fp-armv8"},
    {"aarch64-ios",            "arm64-apple-ios12.0.0",             &aarch64,  FORMAT_MACH_O, SYSTEM_OTHER, "generic",      "fp-armv8"},
    {"aarch64-windows-msvc",   "aarch64-pc-windows-msvc",           &aarch64,  FORMAT_COFF,   SYSTEM_OTHER, "generic",      "fp-armv8"},
    {"armv5te-linux-gnueabi",  "armv5te-unknown-linux-gnueabi",     &arm,      FORMAT_ELF,    SYSTEM_LINUX, "arm926ej-s",   "", .is_strictly_aligned = true},
    {"armv5te-linux-musleabi", "armv5te-unknown-linux-musleabi",    &arm,      FORMAT_ELF,    SYSTEM_LINUX, "arm926ej-s",   "", .is_strictly_aligned = true},
    {"armv5te-linux-android",  "armv5te-unknown-linux-androideabi", &arm,      FORMAT_ELF,    SYSTEM_LINUX, "arm926ej-s",   "", .is_strictly_aligned = true},
    {"armv6-linux-gnueabihf",  "armv6-unknown-linux-gnueabihf",     &arm,      FORMAT_ELF,    SYSTEM_LINUX, "arm1136jf-s",  "vfp2"},
    {"armv6-linux-musleabihf", "armv6-unknown-linux-musleabihf",    &arm,      FORMAT_ELF,    SYSTEM_LINUX, "arm1136jf-s",  "vfp2"},
    {"armv7-linux-gnueabi",    "armv7-unknown-linux-gnueabi",       &arm,      FORMAT_ELF,    SYSTEM_LINUX, "generic",      "v7", "v7"},
    {"armv7-linux-gnueabihf",  "armv7-unknown-linux-gnueabihf",     &arm,      FORMAT_ELF,    SYSTEM_LINUX, "generic",      "vfp3d16", "vfp3d16"},
    {"armv7-linux-musleabihf", "armv7-unknown-linux-musleabihf",    &arm,      FORMAT_ELF,    SYSTEM_LINUX, "generic",      "vfp3d16", "vfp3d16"},
    {"armv7-linux-android",    "armv7-unknown-linux-androideabi",   &arm,      FORMAT_ELF,    SYSTEM_LINUX, "generic",      "vfp3d16", "vfp3d16"},
    {"thumbv7neon-linux-gnueabihf", "armv7-unknown-linux-gnueabihf",     &arm,      FORMAT_ELF,    SYSTEM_LINUX, "generic",      "vfp3d16"},
    {"thumbv7neon-linux-android", "armv7-unknown-linux-androideabi",   &arm,      FORMAT_ELF,    SYSTEM_LINUX, "generic",      "vfp3d16"},
    {"armv7-eabi",             "armv7-unknown-none-eabi",           &arm,      FORMAT_ELF,    SYSTEM_NONE,  "generic",      NULL, "v7", true},
    {"armv7-eabihf",           "armv7-unknown-none-eabihf",         &arm,      FORMAT_ELF,    SYSTEM_NONE,  "generic",      "vfp3d16", "vfp3d16", true},
    {"thumbv6m-eabi",          "thumbv6m-unknown-none-eabi",        &cortex_m, FORMAT_ELF,    SYSTEM_NONE,  "cortex-m0",    NULL},
    {"thumbv7m-eabi",          "thumbv7m-unknown-none-eabi",        &cortex_m, FORMAT_ELF,    SYSTEM_NONE,  "cortex-m3",    NULL},
    {"thumbv7em-eabi",         "thumbv7em-unknown-none-eabi",       &cortex_m, FORMAT_ELF,    SYSTEM_NONE,  "cortex-m4",    NULL},
    {"thumbv7em-eabihf",       "thumbv7em-unknown-none-eabihf",     &cortex_m, FORMAT_ELF,    SYSTEM_NONE,  "cortex-m4",    "vfp4d16sp"},
    {"thumbv8m.main-eabi",     "thumbv8m.main-unknown-none-eabi",   &cortex_m, FORMAT_ELF,    SYSTEM_NONE,  "cortex-m33",   NULL, ""},
    {"thumbv8m.main-eabihf",   "thumbv8m.main-unknown-none-eabihf", &cortex_m, FORMAT_ELF,    SYSTEM_NONE,  "cortex-m33",   "vfp4d16sp", "fp-armv8d16sp"},
    {"riscv64-linux-gnu",      "riscv64-unknown-linux-gnu",         &riscv,    FORMAT_ELF,    SYSTEM_LINUX, "generic-rv64", "d"},
    {"riscv64-linux-musl",     "riscv64-unknown-linux-musl",        &riscv,    FORMAT_ELF,    SYSTEM_LINUX, "generic-rv64", "d"},
    {"wasm32",                 "wasm32-unknown-unknown",            &wasm,     FORMAT_WASM,   SYSTEM_NONE,  "generic",      ""},
    {"wasm32-wasi",            "wasm32-unknown-wasi",               &wasm,     FORMAT_WASM,   SYSTEM_NONE,  "generic",      ""},
    {"wasm32-emscripten",      "wasm32-unknown-emscripten",         &wasm,     FORMAT_WASM,   SYSTEM_NONE,  "generic",      ""},
    {0},
};
/* clang-format on */
