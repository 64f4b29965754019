#include "base/escape.h"
#include "base/suggest.h"
#include "tests/support/test.h"

static const char hostile[] = "a*/\"b\\\n$'\x1b[0m\xc3\xa9\xff";

static void each_language_gets_its_own_escapes(void **state)
{
    assert_string_equal(quote_json(*state, hostile),
                        "\"a*/\\\"b\\\\\\u000a$'\\u001b[0m\xc3\xa9\\\\xff\"");
    assert_string_equal(quote_c(*state, hostile), "\"a*/\\\"b\\\\\\012$'\\033[0m\\303\\251\\377\"");
    assert_string_equal(escape_c_comment(*state, hostile),
                        "a\\x2a/\"b\\x5c\\n$'\\x1b[0m\\xc3\\xa9\\xff");
    assert_string_equal(escape_terminal(*state, hostile), "a*/\"b\\\\n$'\\x1b[0m\xc3\xa9\\xff");
    assert_string_equal(escape_dot(*state, "a\"\\N&lt;\n"), "a\\\"\\\\N&amp;lt;\\\\n");
    assert_string_equal(escape_c_comment(*state, "?\?/"), "\\x3f?/");
    assert_string_equal(escape_c_comment(*state, "*2*n/*"), "\\x2a2*n/\\x2a");
}

static void overlong_and_reordering_sequences_are_spelled_out(void **state)
{
    assert_string_equal(escape_terminal(*state, "\xc0\x9b"), "\\xc0\\x9b");
    assert_string_equal(escape_terminal(*state, "\xc2\x9b"), "\\xc2\\x9b");
    assert_string_equal(escape_terminal(*state, "\xe2\x80"), "\\xe2\\x80");
    assert_string_equal(escape_terminal(*state, "\xf0\x9f\x98\x80"), "\xf0\x9f\x98\x80");
}

static void shell_words_are_quoted_only_where_needed(void **state)
{
    assert_string_equal(quote_shell(*state, "a/b:0=n,3"), "a/b:0=n,3");
    assert_string_equal(quote_shell(*state, ""), "''");
    assert_string_equal(quote_shell(*state, "it's $x"), "'it'\\''s $x'");
    assert_string_equal(quote_shell(*state, "a\n'"), "$'a\\012\\047'");
}

static void colliding_identifiers_are_told_apart(void **state)
{
    const char *names[][2] = {{"a/b", "a_b"},      {"a_b_2", "a_b_2"}, {"A.B", "A_B_3"},
                              {"__a--b", "a_b_4"}, {"3d", "x3d"},      {"\xc3\xa9", "x"}};
    Map taken = {0};
    for (int i = 0; i < COUNT_OF(names); i++)
        assert_string_equal(unique_identifier(*state, &taken, names[i][0]), names[i][1]);
}

static const char *hint_for(Arena *arena, const char *typed)
{
    static const char *const known[] = {"head/logits", "input", "input_1", "input_2", "y"};
    Suggestions near = {.typed = typed};
    for (int i = 0; i < COUNT_OF(known); i++)
        suggestions_offer(&near, known[i]);
    Diag diag = {.arena = arena};
    diag_fail(&diag, "no such name");
    return suggestions_hint(&near, &diag) ? diag.hints.items[0] : "";
}

static void only_the_nearest_names_are_suggested(void **state)
{
    assert_string_equal(hint_for(*state, "Inptu"), "did you mean 'input'?");
    assert_string_equal(hint_for(*state, "input_3"), "did you mean 'input_1' or 'input_2'?");
    assert_string_equal(hint_for(*state, "logits"), "did you mean 'head/logits'?");
    assert_string_equal(hint_for(*state, "x"), "");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(each_language_gets_its_own_escapes),
        TEST(overlong_and_reordering_sequences_are_spelled_out),
        TEST(shell_words_are_quoted_only_where_needed),
        TEST(colliding_identifiers_are_told_apart),
        TEST(only_the_nearest_names_are_suggested),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
