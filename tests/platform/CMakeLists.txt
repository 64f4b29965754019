# These drive the programs together with other tools, and skip a case whose tool is missing.
set(suites objects tfcompile)
if(NOT INGOT_SANITIZE)
  list(APPEND suites examples targets)
endif()
foreach(suite IN LISTS suites)
  add_test(NAME platform_${suite}_test
           COMMAND ${PYTHON_WITH_NUMPY} -B ${CMAKE_CURRENT_SOURCE_DIR}/${suite}_test.py --verbose)
  set_tests_properties(platform_${suite}_test PROPERTIES ENVIRONMENT INGOT_BUILD=${PROJECT_BINARY_DIR})
endforeach()
