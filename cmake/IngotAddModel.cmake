# ingot_add_model(NAME MODEL <file or folder>
#                 [CONFIG <file>] [SIGNATURE <key>]
#                 [FEEDS <name[=shape]>...] [FETCHES <name>...] [BINDS <name=value>...]
#                 [TRIPLE <triple>] [CPUS <cpu>...] [FEATURES <+a or -b>...] [OPTIONS <flag>...])
#
# Adds the static library NAME, whose users can include NAME.h. The model is compiled for the
# toolchain's target, and again whenever a file that ingot read has changed.
include_guard(GLOBAL)
cmake_policy(VERSION 3.20...3.25)

# Sets `triple`, and `cpu` where the compiler's flags name a Cortex-M.
function(_ingot_toolchain_target language)
  set(compiler CMAKE_${language}_COMPILER)
  if(${compiler}_TARGET)
    set(triple ${${compiler}_TARGET})
  elseif(APPLE)
    set(architectures ${CMAKE_OSX_ARCHITECTURES} ${CMAKE_SYSTEM_PROCESSOR})
    list(GET architectures 0 architecture)
    string(TOLOWER "${architecture}-apple-${CMAKE_SYSTEM_NAME}" triple)
  elseif(MSVC)
    string(TOLOWER "${${compiler}_ARCHITECTURE_ID}-windows-msvc" triple)
    string(REGEX REPLACE "^x64" "x86_64" triple ${triple})
  else()
    execute_process(COMMAND ${${compiler}} -dumpmachine OUTPUT_VARIABLE triple
                    OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
  endif()

  get_directory_property(options COMPILE_OPTIONS)
  set(flags "${CMAKE_${language}_FLAGS} ${options}")
  if(flags MATCHES "-mcpu=(cortex-m[0-9a-z]+)")
    set(cpu ${CMAKE_MATCH_1} PARENT_SCOPE)
  endif()
  if(flags MATCHES "-mfloat-abi=hard")
    string(REGEX REPLACE "eabi$" "eabihf" triple ${triple})
  endif()
  set(triple ${triple} PARENT_SCOPE)
endfunction()

function(ingot_add_model name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "MODEL;CONFIG;SIGNATURE;TRIPLE"
                        "FEEDS;FETCHES;BINDS;CPUS;FEATURES;OPTIONS")
  if(DEFINED arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "ingot_add_model(${name}): unknown arguments: ${arg_UNPARSED_ARGUMENTS}")
  elseif(NOT DEFINED arg_MODEL)
    message(FATAL_ERROR "ingot_add_model(${name}): MODEL is required")
  endif()
  if(CMAKE_C_COMPILER_LOADED)
    set(language C)
  else()
    set(language CXX)
  endif()

  set(cpu "")
  if(DEFINED arg_TRIPLE)
    set(triple ${arg_TRIPLE})
  else()
    _ingot_toolchain_target(${language})
  endif()
  if(DEFINED arg_CPUS)
    list(JOIN arg_CPUS "," cpu)
  endif()

  cmake_path(ABSOLUTE_PATH arg_MODEL NORMALIZE)
  set(flags --target=${triple})
  if(cpu)
    list(APPEND flags --cpu=${cpu})
  endif()
  if(DEFINED arg_FEATURES)
    list(JOIN arg_FEATURES "," features)
    list(APPEND flags --features=${features})
  endif()
  if(DEFINED arg_CONFIG)
    cmake_path(ABSOLUTE_PATH arg_CONFIG NORMALIZE)
    list(APPEND flags --config=${arg_CONFIG})
  endif()
  if(DEFINED arg_SIGNATURE)
    list(APPEND flags --signature=${arg_SIGNATURE})
  endif()
  list(TRANSFORM arg_FEEDS PREPEND --feed=)
  list(TRANSFORM arg_FETCHES PREPEND --fetch=)
  # ingot runs in the build folder, so a bound file needs its whole path.
  list(TRANSFORM arg_BINDS REPLACE "=([^/].*\\.npy)$" "=${CMAKE_CURRENT_SOURCE_DIR}/\\1")
  list(TRANSFORM arg_BINDS PREPEND --bind=)

  set(folder ${CMAKE_CURRENT_BINARY_DIR}/${name}.ingot)
  set(stem ${folder}/${name})
  add_custom_command(
    OUTPUT ${stem}.o ${stem}.h
    COMMAND ${CMAKE_COMMAND} -E make_directory ${folder}
    COMMAND Ingot::ingot compile ${arg_MODEL} ${flags} ${arg_FEEDS} ${arg_FETCHES} ${arg_BINDS}
            ${arg_OPTIONS} -o ${stem}.o --depfile ${stem}.d
    DEPENDS Ingot::ingot
    DEPFILE ${stem}.d
    COMMENT "Compiling model ${name}"
    VERBATIM)

  add_library(${name} STATIC ${stem}.o ${stem}.h)
  set_target_properties(${name} PROPERTIES LINKER_LANGUAGE ${language})
  target_include_directories(${name} INTERFACE $<BUILD_INTERFACE:${folder}>)
  if(NOT MSVC)
    target_link_libraries(${name} INTERFACE m)
  endif()
endfunction()
