/* Bad input, through `ingot compile` with little memory and time. Each case must exit with 1, say
 * exactly this on its first line, and leave the earlier outputs as they were. */
#include "base/bytes.h"
#include "tests/support/scratch.h"
#include "tests/support/test.h"

#include <string.h>

/* AddressSanitizer reserves terabytes, and is slow. */
#ifdef __SANITIZE_ADDRESS__
#define LIMITS "ulimit -t 120; "
#else
#define LIMITS "ulimit -t 10; ulimit -v 1500000; "
#endif

#define NODE(name, op, rest) "node { name: '" name "' op: '" op "' " rest " }\n"
#define ATTR(key, value) " attr { key: '" key "' value { " value " } }"
#define FEED(name, type, dims) \
    NODE(name, "Placeholder", ATTR("dtype", "type: " type) ATTR("shape", "shape { " dims " }"))
#define CONST(name, type, rest) \
    NODE(name, "Const",         \
         ATTR("dtype", "type: " type) ATTR("value", "tensor { dtype: " type " " rest " }"))
#define SIZE(n) "dim { size: " #n " } "
#define INTS(name, count, values) \
    CONST(name, "DT_INT32", "tensor_shape { " SIZE(count) "} int_val: " values)
#define X FEED("x", "DT_FLOAT", SIZE(2))
#define IMAGE FEED("x", "DT_FLOAT", SIZE(1) SIZE(4) SIZE(4) SIZE(1))
#define CALL(function)                                             \
    "op: 'PartitionedCall'" ATTR("Tin", "list { type: DT_FLOAT }") \
        ATTR("Tout", "list { type: DT_FLOAT }") ATTR("f", "func { name: '" function "' }")
#define FUNCTION(name, body, result)                                                  \
    "function { signature { name: '" name "' input_arg { name: 'a' type: DT_FLOAT } " \
    "output_arg { name: 'r' type: DT_FLOAT } } " body " ret { key: 'r' value: '" result "' } }\n"
#define FRAME(name) ATTR("frame_name", "s: '" name "'")

typedef struct Case {
    const char *input, *message;
} Case;

/* A * stands for a long path of calls. */
static bool matches(const char *said, const char *expected)
{
    const char *star = strchr(expected, '*');
    return star ? !strncmp(said, expected, (size_t)(star - expected)) &&
                      bytes_end_with(bytes_of(said), star + 1)
                : !strcmp(said, expected);
}

/* `command` may build on the folder's files: the graph g, and the earlier m.o and m.h. */
static bool is_refused(Arena *arena, const char *graph, const char *command, const char *message)
{
    const char *folder = scratch_folder(arena);
    scratch_write(arena, folder, "g", bytes_of(graph));
    scratch_write(arena, folder, "m.o", bytes_of("earlier "));
    scratch_write(arena, folder, "m.h", bytes_of("outputs"));
    ShellResult result = scratch_shell(arena, folder, arena_printf(arena, LIMITS "%s", command));
    const char *expected = arena_printf(arena, "ingot: error: %s", message);
    const char *said =
        arena_printf(arena, "%.*s", (int)strcspn(result.output, "\n"), result.output);
    const char *left = scratch_shell(arena, folder, "cat m.o m.h; ls -A | grep '^[.]'").output;
    if (result.status == 1 && matches(said, expected) && !strcmp(left, "earlier outputs"))
        return true;
    print_error("expected: %s\nexit %d:   %.600s\n", expected, result.status, result.output);
    return false;
}

static bool graph_is_refused(Arena *arena, const char *graph, const char *message)
{
    return is_refused(arena, graph, "ingot compile g --fetch y -o m.o", message);
}

static void assert_graphs_refused(Arena *arena, const Case *cases, int count)
{
    bool all = true;
    for (int i = 0; i < count; i++)
        all &= graph_is_refused(arena, cases[i].input, cases[i].message);
    assert_true(all);
}

static void malformed_graphs(void **state)
{
    static const Case cases[] = {
        {"", "g: the file is empty"},
        {"version https://git-lfs.github.com/spec/v1\n",
         "g: this is a Git LFS pointer, not the file itself"},
        {"Dear reader", "g:1:1: expected a field of GraphDef, not 'Dear'"},
        {X X, "g: two nodes are named 'x'"},
        {NODE("y", "Neg", "input: 'z'") NODE("z", "Neg", "input: 'y'"),
         "g: node 'y' (Neg): is part of a cycle: 'y' -> 'z' -> 'y'"},
        {X NODE("y", "Neg", "input: ['x', '^y']"),
         "g: node 'y' (Neg): is part of a cycle: 'y' -> 'y'"},
        {NODE("y", "Neg", "input: 'x'"), "g: node 'y' (Neg): its input 'x' is not in the graph"},
        {X NODE("y", "Add", "input: 'x'"), "g: node 'y' (Add): has 1 input, but takes 2"},
        {NODE("y", "AddN", ""), "g: node 'y' (AddN): has 0 inputs, but needs input 0"},
        {X NODE("y", "Neg", "input: 'x:1'"),
         "g: node 'x' (Placeholder): has 1 output, but 'x:1' is read"},
        {X NODE("z", "Neg", "input: 'x'") NODE("y", "Neg", "input: 'z:99999999999'"),
         "g: node 'y' (Neg): 'z:99999999999' does not exist: node 'z' (Neg) has 1 output"},
        {X NODE("y", "LeakyRelu", "input: 'x'" ATTR("alpha", "s: 'small'")),
         "g: node 'y' (LeakyRelu): attr 'alpha' must hold float, but holds string"},
        {X NODE("y", "LeakyRelu", "input: 'x'" ATTR("alpha", "list {}")),
         "g: node 'y' (LeakyRelu): attr 'alpha' must hold float, but holds a list of nothing"},
        {NODE("y", "Const", ATTR("value", "i: 1")),
         "g: node 'y' (Const): attr 'value' must hold tensor, but holds int"},
    };
    assert_graphs_refused(*state, cases, COUNT_OF(cases));
}

static void wrong_types_and_sizes(void **state)
{
    static const Case cases[] = {
        {X INTS("n", 2, "1") NODE("y", "Add", "input: ['x', 'n']"),
         "g: node 'y' (Add): add needs operands of one type, but has float32 and int32"},
        {X FEED("z", "DT_FLOAT", SIZE(3)) NODE("y", "Add", "input: ['x', 'z']"),
         "g: node 'y' (Add): shapes [2] and [3] do not broadcast"},
        {X NODE("y", "Neg", "input: ['x', 'x']"), "g: node 'y' (Neg): has 2 inputs, but takes 1"},
        {X NODE("y", "Mul", "input: ['x', 'x', 'x']"),
         "g: node 'y' (Mul): has 3 inputs, but takes 2"},
        {X NODE("y", "Softmax", "input: ['x', 'x']"),
         "g: node 'y' (Softmax): has 2 inputs, but takes 1"},
        {X INTS("n", 1, "0") NODE("y", "Sum", "input: ['x', 'n', 'n']"),
         "g: node 'y' (Sum): has 3 inputs, but takes 2"},
        {X NODE("y", "Const", "input: 'x'"), "g: node 'y' (Const): has 1 input, but takes 0"},
        {X NODE("y", "Neg", "input: 'x'" ATTR("T", "type: DT_INT32")),
         "g: node 'y' (Neg): attr 'T' is int32, but no input or output has that type"},
        {NODE("y", "Const",
              ATTR("dtype", "type: DT_INT32") ATTR("value", "tensor { dtype: DT_FLOAT }")),
         "g: node 'y' (Const): attr 'dtype' is int32, but the value is float32"},
        {X INTS("n", 1, "0") NODE("y", "StridedSlice", "input: ['x', 'n', 'n', 'n']"),
         "g: node 'y' (StridedSlice): stride 0 must not be 0"},
        {IMAGE NODE("y", "Conv2D",
                    "input: ['x', 'x']" ATTR("padding", "s: 'SAME'")
                        ATTR("strides", "list { i: [1, 0, 1, 1] }")),
         "g: node 'y' (Conv2D): strides must hold positive 32-bit numbers"},
        {X INTS("n", 1, "3") NODE("y", "Reshape", "input: ['x', 'n']"),
         "g: node 'y' (Reshape): cannot reshape [2] to [3]"},
        {X INTS("n", 1, "-2") NODE("y", "Tile", "input: ['x', 'n']"),
         "g: node 'y' (Tile): a size is negative"},
        {CONST("y", "DT_FLOAT", "tensor_shape { " SIZE(-3) "}"),
         "g: node 'y' (Const): the tensor has the negative size -3"},
        {CONST("y", "DT_FLOAT", "tensor_shape { " SIZE(2) "} tensor_content: 'abc'"),
         "g: node 'y' (Const): a float32 tensor of shape [2] takes 8 bytes, but 3 are given"},
        {FEED("x", "DT_FLOAT", SIZE(4294967296) SIZE(4294967296)) NODE("y", "Neg", "input: 'x'"),
         "g: node 'x' (Placeholder): shape [4294967296, 4294967296] has more than 2^48 elements"},
        {FEED("x", "DT_FLOAT", "") INTS("n", 3, "2147483647")
             NODE("y", "Fill", "input: ['n', 'x']") "versions { producer: 27 }",
         "g: node 'y' (Fill): shape [2147483647, 2147483647, 2147483647] has more than 2^48 "
         "elements"},
        {X INTS("n", 17, "1") NODE("y", "BroadcastTo", "input: ['x', 'n']"),
         "g: node 'y' (BroadcastTo): rank 17 is above the limit of 16"},
        {CONST("y", "DT_FLOAT", "tensor_shape { " SIZE(100000000000) "} float_val: [1, 2]"),
         "g: node 'y' (Const): a tensor of shape [100000000000] lists 2 values, and repeating the "
         "last would take more than the limit of 64 MiB"},
        {X INTS("n", 2000000000, "1") NODE("y", "Reshape", "input: ['x', 'n']"),
         "g: node 'y' (Reshape): input 1 must have a fixed number of elements, at most 1048576, "
         "but has shape [2000000000]"},
        {X FEED("n", "DT_INT32", SIZE(1000000)) NODE("y", "Reshape", "input: ['x', 'n']"),
         "g: node 'y' (Reshape): input 1 lists 1000000 sizes, but one that is not a constant may "
         "list at most 1024"},
        {X INTS("n", 1000000, "0") NODE("y", "Roll", "input: ['x', 'n', 'n']"),
         "g: node 'y' (Roll): has 1000000 shifts, but the limit is 256; add up those of each axis"},
        {X FEED("n", "DT_INT32", SIZE(1000000)) NODE("y", "Fill", "input: ['n', 'x']"),
         "g: node 'y' (Fill): input 0 lists 1000000 sizes, but one that is not a constant may list "
         "at most 1024"},
    };
    assert_graphs_refused(*state, cases, COUNT_OF(cases));
}

static void sizes_that_outgrow_32_bits(void **state)
{
#define LONG FEED("x", "DT_FLOAT", SIZE(1) SIZE(3000000000))
#define SCALAR_INT(name, value) CONST(name, "DT_INT32", "int_val: " #value)
#define TOO_MANY \
    "counts 3000000000 elements in int32, which holds fewer than 2^31; split the tensor"
    static const Case cases[] = {
        {LONG SCALAR_INT("k", 5) NODE("y", "TopKV2", "input: ['x', 'k']"),
         "g: node 'y' (TopKV2): " TOO_MANY},
        {LONG SCALAR_INT("k", 1) NODE("y", "TopKV2", "input: ['x', 'k']"),
         "g: node 'y' (TopKV2): " TOO_MANY},
        {LONG NODE("y", "Where", "input: 'x'"), "g: node 'y' (Where): " TOO_MANY},
        {LONG NODE("y", "LowerBound", "input: ['x', 'x']"), "g: node 'y' (LowerBound): " TOO_MANY},
        {LONG NODE("y", "Shape", "input: 'x'"), "g: node 'y' (Shape): " TOO_MANY},
    };
    assert_graphs_refused(*state, cases, COUNT_OF(cases));

    const char *unstored = X INTS("n", 3, "[100000, 100000, 2]") INTS("axes", 2, "[0, 1]")
        NODE("wide", "BroadcastTo", "input: ['x', 'n']")
            NODE("y", "Sum", "input: ['wide', 'axes']");
    assert_true(is_refused(
        *state, unstored, "ingot compile g --target armv7-linux-gnueabihf --fetch y -o m.o",
        "g: node 'y' (Sum): reads 2^31 elements or more, which needs a 64-bit target"));
}

static void malformed_functions_and_loops(void **state)
{
#define CALLS_F X "node { name: 'y' input: 'x' " CALL("f") " }\n"
#define ENTERED X NODE("enter", "Enter", "input: 'x'" FRAME("loop"))
#define MERGED ENTERED NODE("merge", "Merge", "input: ['enter', 'next']")
#define GO CONST("go", "DT_BOOL", "bool_val: true")
    static const Case cases[] = {
        {CALLS_F, "g: node 'y' (PartitionedCall): function 'f' is not in the graph's library"},
        {CALLS_F "library {" FUNCTION("f", "", "nothing:z:0") "}",
         "g: function 'f': its result 'nothing:z:0' is not in its body"},
        {CALLS_F
         "library {" FUNCTION("f", "node_def { name: 'n' op: 'Neg' input: 'a' }", "n:y:1") "}",
         "g: node 'y' (PartitionedCall): 'n:y:1' does not exist: node 'n' (Neg) has 1 output"},
        {CALLS_F
         "library {" FUNCTION("f", "node_def { name: 'c' input: 'a' " CALL("g") " }", "c:output:0")
             FUNCTION("g", "node_def { name: 'c' input: 'a' " CALL("f") " }", "c:output:0") "}",
         "g: node 'y/c/c' (PartitionedCall): function 'f' calls itself, and recursion is not "
         "supported"},
        {X NODE("p", "Enter", "input: '^x'" FRAME("loop")) NODE("y", "Switch", "input: ['x', 'p']"),
         "g: node 'p' (Enter): has 0 inputs, but takes 1"},
        {X NODE("p", "Switch", "input: '^x'") NODE("y", "Switch", "input: ['x', 'p']"),
         "g: node 'p' (Switch): has 0 inputs, but takes 2"},
        {X NODE("y", "NextIteration", "input: 'x'"),
         "g: node 'y' (NextIteration): is not inside a loop"},
        {X NODE("y", "Exit", "input: 'x'"),
         "g: node 'y' (Exit): does not follow the false side of a Switch on its loop's condition"},
        {ENTERED NODE("y", "Add", "input: ['x', 'enter']"),
         "g: node 'enter' (Enter): enters a loop that has no Switch on a LoopCond"},
        {MERGED NODE("next", "NextIteration", "input: 'merge'") NODE("y", "Exit", "input: 'merge'"),
         "g: node 'y' (Exit): does not follow the false side of a Switch on its loop's condition"},
        {MERGED GO NODE("switch", "Switch", "input: ['merge', 'go']") NODE(
             "next", "NextIteration", "input: 'switch:1'") NODE("y", "Exit", "input: 'switch'"),
         "g: node 'y' (Exit): does not follow the false side of a Switch on its loop's condition"},
    };
    assert_graphs_refused(*state, cases, COUNT_OF(cases));
}

/* Function i calls function i + 1, once or twice. */
static const char *call_tree(Arena *arena, int depth, bool doubles)
{
    Text text = {.arena = arena};
    text_printf(&text, X "node { name: 'y' input: 'x' " CALL("f0") " } library {");
    for (int i = 0; i < depth; i++)
        text_printf(
            &text,
            FUNCTION("f%d",
                     "node_def { name: 'p' input: 'a' " CALL(
                         "f%d") " }"
                                "node_def { name: 'q' input: 'p:output:0' " CALL("f%d") " }",
                     "%s:output:0"),
            i, i + 1, i + 1, doubles ? "q" : "p");
    text_printf(&text, FUNCTION("f%d", "node_def { name: 'n' op: 'Sin' input: 'a' }", "n:y:0") "}",
                depth);
    return text_string(&text);
}

static void calls_that_explode(void **state)
{
    bool wide = graph_is_refused(*state, call_tree(*state, 40, true),
                                 "g: node 'y/*: inlining the graph's functions and loops takes "
                                 "more than 500000 extra nodes");
    bool deep = graph_is_refused(*state, call_tree(*state, 20000, false),
                                 "g: node 'y/*: calls, branches and loops nest more than 100 deep");
    assert_true(wide && deep);
}

static void nodes_that_explode(void **state)
{
#define IDS FEED("ids", "DT_INT32", SIZE(2))
#define PARTITION(name, from, parts) \
    NODE(name, "DynamicPartition",   \
         "input: ['" from "', 'ids']" ATTR("num_partitions", "i: " #parts))
    bool one = graph_is_refused(
        *state, X IDS PARTITION("y", "x", 65536),
        "g: node 'y' (DynamicPartition): num_partitions must lie between 1 and 4096");
    Text text = {.arena = *state};
    text_printf(&text, X IDS NODE("y", "Neg", "input: 'p100'") NODE("p0", "Neg", "input: 'x'"));
    for (int i = 0; i < 100; i++)
        text_printf(&text, PARTITION("p%d", "p%d", 4096), i + 1, i);
    bool many = graph_is_refused(
        *state, text_string(&text),
        "g: node 'p*: the graph expands to more than 1000000 extra instructions; split the model");
    assert_true(one && many);
}

static void a_huge_splat_takes_no_memory(void **state)
{
    const char *folder = scratch_folder(*state);
    scratch_write(
        *state, folder, "g",
        bytes_of(CONST("c", "DT_FLOAT", "tensor_shape { " SIZE(40000) SIZE(40000) "} float_val: 2")
                     NODE("y", "Exp", "input: 'c'")));
    ShellResult result = scratch_shell(
        *state, folder, LIMITS "ingot compile g --fetch y -o m.o && find m.o -size -100k");
    assert_string_equal(result.output, "m.o\n");
}

static void damaged_files_and_full_disks(void **state)
{
#define COPY(name) "cp -r \"$SOURCE\"/tests/frontend/files/" name " s; "
#define SHARD "s/variables/variables.data-00000-of-00001"
    static const Case cases[] = {
        {"ingot compile none -o m.o", "none: cannot read: No such file or directory"},
        {"mkdir s; ingot compile s -o m.o",
         "s: this folder holds no saved_model.pb or saved_model.pbtxt"},
        {COPY("keras") "truncate -s 999 s/*.pb; ingot compile s -o m.o",
         "s/saved_model.pb: byte 2: not a valid SavedModel: the file ends in the middle of a "
         "field, after 999 bytes"},
        {COPY("text") "printf xx | dd of=" SHARD
                      " conv=notrunc status=none; ingot compile s -o m.o",
         "s/saved_model.pbtxt: s/variables/variables.data-00000-of-00001: byte 0: the checksum of "
         "'w/.ATTRIBUTES/VARIABLE_VALUE' is wrong, so the file is corrupt"},
        {COPY("text") "rm " SHARD "; ingot compile s -o m.o",
         "s/saved_model.pbtxt: s/variables/variables.data-00000-of-00001: the shard that holds "
         "'w/.ATTRIBUTES/VARIABLE_VALUE' is missing"},
        {"echo 'fetch { id { nod' >c; ingot compile g --config c -o m.o",
         "c:1:14: expected a field of TensorId, not 'nod'"},
        {"ulimit -f 1; ingot compile g -o m.o", "m.o: cannot write: File too large"},
        {"ingot compile g -o m.o --header g/m.h", "g/m.h: cannot write: Not a directory"},
        {"ingot compile g -o m.o --depfile none/m.d",
         "none/m.d: cannot write: No such file or directory"},
    };
    bool all = true;
    for (int i = 0; i < COUNT_OF(cases); i++)
        all &=
            is_refused(*state, X NODE("y", "Neg", "input: 'x'"), cases[i].input, cases[i].message);
    assert_true(all);
}

/* These may compile, but must not crash. */
static void what_the_fuzzers_found(void **state)
{
    const char *each =
        "for file in \"$SOURCE\"/tests/fuzz/findings/*; do "
        "  said=$(" LIMITS "ingot compile \"$file\" --verify --max-dim 64 -o m.o 2>&1); "
        "  case $?:$said in"
        "  *'fault in ingot'* | *'out of memory'* | *LLVM*) echo \"$said\" ;;"
        "  0:* | \"1:ingot: error: $file\"*) ;;"
        "  *) echo \"$file: $said\" ;;"
        "  esac; "
        "done";
    assert_string_equal(scratch_shell(*state, scratch_folder(*state), each).output, "");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(malformed_graphs),
        TEST(wrong_types_and_sizes),
        TEST(sizes_that_outgrow_32_bits),
        TEST(malformed_functions_and_loops),
        TEST(calls_that_explode),
        TEST(nodes_that_explode),
        TEST(a_huge_splat_takes_no_memory),
        TEST(damaged_files_and_full_disks),
        TEST(what_the_fuzzers_found),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
