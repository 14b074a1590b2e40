#include "symbols/short-name.h"

#define STRING "std::__cxx11::basic_string<char, std::char_traits<char>, std::allocator<char> >"
#define RUST "_RNvCs1234_4demo4leak"

static void assert_name(LsFrame frame, const char *expected)
{
    g_autofree char *name = ls_frame_short_name(NULL, &frame);
    g_assert_cmpstr(name, ==, expected);
}

static void test_cpp(void)
{
    static const char *const cases[][2] = {
        {"std::vector<Session, std::allocator<Session> >::push_back(Session&&)",
         "std::vector<Session>::push_back"},
        {"std::map<" STRING ", int, std::less<" STRING " >, std::allocator<std::pair<" STRING
         " const, int> > >::operator[](int)",
         "std::map<std::string, int>::operator[]"},
        {"std::set<int, std::less<void>, std::allocator<int> >::clear()",
         "std::set<int, std::less<void>>::clear"},
        {"std::map<int, std::deque<int, std::allocator<int> >, std::less<int> >::at(int)",
         "std::map<int, std::deque<int>>::at"},
        {"std::pair<int, std::hash<int> >::swap()", "std::pair<int, std::hash<int>>::swap"},
        {"std::queue<int, std::deque<int> >::pop()", "std::queue<int>::pop"},
        {"std::priority_queue<int, std::vector<int>, std::less<int> >::pop()",
         "std::priority_queue<int>::pop"},
        {"std::priority_queue<int, std::deque<int>, std::less<int> >::pop()",
         "std::priority_queue<int, std::deque<int>>::pop"},
        {"Heap<int, std::less<int> >::pop()", "Heap<int, std::less<int>>::pop"},
        {"std::__1::unique_ptr<A, std::__1::default_delete<A> >::reset[abi:v15006](A*)",
         "std::unique_ptr<A>::reset"},
        {"std::function<void (int)>::operator()(int) const", "std::function<void (int)>::operator()"},
        {"operator<< <char>(Out&, Box<char> const&)", "operator<< <char>"},
        {"Key::operator<(Key const&) const", "Key::operator<"},
        {"Ptr<A>::operator->() const &", "Ptr<A>::operator->"},
        {"operator new[](unsigned long)", "operator new[]"},
        {"(anonymous namespace)::load[abi:cxx11](int)", "load"},
        {"Table<AVeryLongNameOfAKeyType<int>, AVeryLongNameOfAValueType<long> >::insert_or_assign(int)",
         "Table<…>::insert_or_assign"},
        {"run(int)::{lambda(auto:1)#2}::operator()<int>(int) const::{lambda()#1}::operator()() const",
         "run::{lambda}::{lambda}"},
        {"main::$_0::operator()(int) const", "main::{lambda}"},
        {"check<(1)>(2)>(int)", "check<(1)>(2)>"},
        {"_private_", "_private_"},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++)
        assert_name((LsFrame){cases[i][0]}, cases[i][1]);
}

static void test_rust(void)
{
    assert_name((LsFrame){"<alloc::vec::Vec<u8, alloc::alloc::Global> as core::clone::Clone>::clone", RUST},
                "Vec<u8>::clone");
    assert_name((LsFrame){"demo::main::{{closure}}", RUST}, "demo::main::{closure}");
    assert_name((LsFrame){"demo::call::<fn() -> i32>", RUST}, "demo::call<fn() -> i32>");
    assert_name((LsFrame){"alloc::fmt::format", RUST}, "alloc::fmt::format");
    assert_name((LsFrame){"<demo::actor::Pool as demo::Job>::run",
                          "_ZN47_$LT$demo..actor..Pool$u20$as$u20$demo..Job$GT$3run17h0123456789abcdefE"},
                "demo::actor::Pool::run");
}

static void test_outlined_code(void)
{
    assert_name((LsFrame){"net::serve(net::serve(int)::_ZN3net5serveEi.Frame*) [clone .actor]",
                          "_ZN3net5serveEPZNS_5serveEiE21_ZN3net5serveEi.Frame.actor"},
                "net::serve::{coroutine}");
    assert_name((LsFrame){"net::serve(int) [clone .resume]", "_ZN3net5serveEi.resume"},
                "net::serve::{coroutine}");
    assert_name((LsFrame){"main", "main._omp_fn.0"}, "main::{OpenMP region}");
    assert_name((LsFrame){"main.omp_outlined_debug__", "main.omp_outlined_debug__"}, "main::{OpenMP region}");
    assert_name((LsFrame){".omp_outlined.", ".omp_outlined..1"}, "{OpenMP region}");
}

static void test_fortran(void)
{
    assert_name((LsFrame){"__mesh_MOD_refine"}, "mesh::refine");
    assert_name((LsFrame){"solve_", "solve_", "/src/a.F90"}, "solve");
    assert_name((LsFrame){"solve_", "solve_", "/src/a.c"}, "solve_");
}

/* A capture may hold any bytes. */
static void test_any_text(void)
{
    static const char *const pieces[] = {"<",     ">", "(",  ")",     "{lambda",  "}",
                                         "[abi:", "]", "::", ",",     "operator", "-",
                                         " as ",  "a", "__", "_MOD_", "std::",    "\xff"};
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int round = 0; round < 20000; round++) {
        g_autoptr(GString) text = g_string_new(NULL);
        for (int count = g_rand_int_range(random, 0, 8); count > 0; count--)
            g_string_append(text, pieces[g_rand_int_range(random, 0, G_N_ELEMENTS(pieces))]);
        g_autofree char *name = ls_frame_short_name(NULL, &(LsFrame){text->str, RUST});
        g_assert_cmpuint(strlen(name), <=, 2 * text->len);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/short-name/cpp", test_cpp);
    g_test_add_func("/short-name/rust", test_rust);
    g_test_add_func("/short-name/outlined-code", test_outlined_code);
    g_test_add_func("/short-name/fortran", test_fortran);
    g_test_add_func("/short-name/any-text", test_any_text);
    return g_test_run();
}
