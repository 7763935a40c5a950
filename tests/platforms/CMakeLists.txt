# Only scripts/check-platforms builds and runs it.
voxwalk_add_program(fingerprint fingerprint.cpp)
set_target_properties(fingerprint PROPERTIES EXCLUDE_FROM_ALL ON)
