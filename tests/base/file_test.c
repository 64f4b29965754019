#include "base/file.h"

#include "tests/support/scratch.h"
#include "tests/support/test.h"

#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

static const char *listing(Arena *arena, const char *folder)
{
    return scratch_shell(arena, folder, "LC_ALL=C ls -A | xargs; cat a b").output;
}

/* A folder with the files a and b, and what would replace them. */
static const char *with_earlier_outputs(Arena *arena, OutputFile files[2])
{
    const char *folder = scratch_folder(arena);
    files[0] = (OutputFile){scratch_write(arena, folder, "a", bytes_of("old,")),
                            content_from(arena, bytes_of("new,"))};
    files[1] = (OutputFile){scratch_write(arena, folder, "b", bytes_of("old")),
                            content_from(arena, bytes_of("the new"))};
    return folder;
}

static void a_large_file_is_mapped_and_outlives_forgetting(void **state)
{
    Diag diag = {.arena = *state};
    enum { SIZE = 3 << 20 };
    char *data = NEW_ARRAY(*state, char, SIZE);
    memset(data, 'x', SIZE);
    File file;
    const char *path = scratch_write(*state, scratch_folder(*state), "f", (Bytes){data, SIZE});
    assert_true(file_read(path, &file, &diag) && file.is_mapped);
    file_forget((Bytes){file.content.data + 5, SIZE - 5});
    assert_true(bytes_equal(file.content, (Bytes){data, SIZE}));
}

static void what_cannot_be_read_is_named(void **state)
{
    const char *folder = scratch_folder(*state), *missing = path_join(*state, folder, "none");
    const char *cases[][2] = {{folder, "it is a folder"}, {missing, "No such file or directory"}};
    for (int i = 0; i < COUNT_OF(cases); i++) {
        Diag diag = {.arena = *state};
        assert_false(file_read(cases[i][0], &(File){0}, &diag));
        assert_string_equal(diag.message,
                            arena_printf(*state, "%s: cannot read: %s", cases[i][0], cases[i][1]));
    }
}

static void all_files_are_replaced(void **state)
{
    Diag diag = {.arena = *state};
    OutputFile files[2];
    const char *folder = with_earlier_outputs(*state, files);
    assert_true(files_write(files, 2, &diag));
    assert_string_equal(listing(*state, folder), "a b\nnew,the new");
}

/* Leaves the last byte alone, as packing does its padding. */
static void make_letters(char *zeros, const void *letters)
{
    for (const char *letter = letters; *letter; letter++)
        *zeros++ = *letter;
}

static void pieces_are_made_from_zeros_as_they_are_written(void **state)
{
    Diag diag = {.arena = *state};
    OutputFile output = {path_join(*state, scratch_folder(*state), "f")};
    PUSH(*state, output.content, ((ContentPiece){"abc", 4, make_letters}));
    content_add(*state, &output.content, bytes_of("de"));
    content_add_zeros(*state, &output.content, 2);
    PUSH(*state, output.content, ((ContentPiece){"f", 2, make_letters}));
    File file;
    assert_true(files_write(&output, 1, &diag) && file_read(output.path, &file, &diag));
    const Bytes expected = {"abc\0de\0\0f", 10};
    assert_true(bytes_equal(file.content, expected));
    assert_true(bytes_equal(content_joined(*state, output.content), expected));
}

static void a_link_stays_a_link(void **state)
{
    Diag diag = {.arena = *state};
    OutputFile files[2];
    const char *folder = with_earlier_outputs(*state, files);
    scratch_shell(*state, folder, "ln -s a link");
    assert_true(file_write(path_join(*state, folder, "link"), bytes_of("new,"), &diag));
    assert_string_equal(listing(*state, folder), "a b link\nnew,old");
}

static void an_open_descriptor_is_appended_to(void **state)
{
    Diag diag = {.arena = *state};
    OutputFile files[2];
    const char *folder = with_earlier_outputs(*state, files);
    int descriptor = open(files[0].path, O_WRONLY | O_APPEND);
    const char *path = arena_printf(*state, "/dev/fd/%d", descriptor);
    assert_true(file_write(path, bytes_of("more,"), &diag));
    close(descriptor);
    assert_string_equal(listing(*state, folder), "a b\nold,more,old");
}

static void no_file_is_replaced_when_the_last_does_not_fit(void **state)
{
    Diag diag = {.arena = *state};
    OutputFile files[2];
    const char *folder = with_earlier_outputs(*state, files);
    struct rlimit before;
    getrlimit(RLIMIT_FSIZE, &before);
    (void)signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){5, before.rlim_max});
    bool written = files_write(files, 2, &diag);
    setrlimit(RLIMIT_FSIZE, &before);
    assert_false(written);
    assert_string_equal(diag.message,
                        arena_printf(*state, "%s: cannot write: File too large", files[1].path));
    assert_string_equal(listing(*state, folder), "a b\nold,old");
}

static void no_file_is_replaced_when_one_is_a_folder(void **state)
{
    Diag diag = {.arena = *state};
    OutputFile files[2];
    const char *folder = with_earlier_outputs(*state, files);
    files[1].path = folder;
    assert_false(files_write(files, 2, &diag));
    assert_string_equal(listing(*state, folder), "a b\nold,old");
}

/* A signal that is pending from the start looks like one that arrives during the writing. */
static void no_file_is_replaced_after_an_interruption(void **state)
{
    Diag diag = {.arena = *state};
    OutputFile files[2];
    const char *folder = with_earlier_outputs(*state, files);
    sigset_t terminate;
    sigemptyset(&terminate);
    sigaddset(&terminate, SIGTERM);
    sigprocmask(SIG_BLOCK, &terminate, NULL);
    (void)raise(SIGTERM);
    bool written = files_write(files, 2, &diag);
    sigwait(&terminate, &(int){0});
    sigprocmask(SIG_UNBLOCK, &terminate, NULL);
    assert_false(written);
    assert_string_equal(listing(*state, folder), "a b\nold,old");
}

static void paths(void **state)
{
    assert_string_equal(path_join(*state, "a/", "b"), "a/b");
    assert_string_equal(path_folder(*state, "a/b/c"), "a/b");
    assert_string_equal(path_folder(*state, "/c"), "/");
    assert_string_equal(path_folder(*state, "c"), ".");
    assert_string_equal(path_name("a/b.o"), "b.o");

    Diag diag = {.arena = *state};
    const char *deep = path_join(*state, scratch_folder(*state), "x/y z/");
    assert_true(folder_create(deep, &diag) && folder_create(deep, &diag) && path_is_folder(deep));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_large_file_is_mapped_and_outlives_forgetting),
        TEST(what_cannot_be_read_is_named),
        TEST(all_files_are_replaced),
        TEST(pieces_are_made_from_zeros_as_they_are_written),
        TEST(a_link_stays_a_link),
        TEST(an_open_descriptor_is_appended_to),
        TEST(no_file_is_replaced_when_the_last_does_not_fit),
        TEST(no_file_is_replaced_when_one_is_a_folder),
        TEST(no_file_is_replaced_after_an_interruption),
        TEST(paths),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
