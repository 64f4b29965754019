# The schemas become C at build time, included as "proto/NAME.pb-c.h".
find_program(PROTOC_C protoc-c REQUIRED)
find_library(PROTOBUF_C_LIBRARY protobuf-c REQUIRED)

set(generated ${PROJECT_BINARY_DIR}/generated)
file(MAKE_DIRECTORY ${generated})
file(GLOB schemas CONFIGURE_DEPENDS *.proto)
foreach(schema IN LISTS schemas)
  get_filename_component(name ${schema} NAME_WE)
  list(APPEND outputs ${generated}/proto/${name}.pb-c.c ${generated}/proto/${name}.pb-c.h)
endforeach()
add_custom_command(OUTPUT ${outputs} DEPENDS ${schemas} VERBATIM
                   COMMAND ${PROTOC_C} -I${PROJECT_SOURCE_DIR} --c_out=${generated} ${schemas}
                   COMMENT "Generating C from the schemas")

add_library(ingot_proto STATIC ${outputs})
target_include_directories(ingot_proto SYSTEM PUBLIC ${generated})
target_link_libraries(ingot_proto PUBLIC ${PROTOBUF_C_LIBRARY})
