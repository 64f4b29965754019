cmake_minimum_required(VERSION 3.20)
project(Digits C)
find_package(Ingot REQUIRED)

ingot_add_model(digits MODEL ../digits/digits.pb FEEDS image=batch,8,8,1 FETCHES probabilities)

add_executable(read_digits ../digits/main.c)
target_link_libraries(read_digits PRIVATE digits)
