# What find_package(Ingot) reads: the programs Ingot::ingot and Ingot::ingot-tfcompile, and
# ingot_add_model.
include(${CMAKE_CURRENT_LIST_DIR}/IngotTargets.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/IngotAddModel.cmake)
