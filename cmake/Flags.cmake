# Compiler settings for the project's own targets. Most of a file's compile time goes to the standard
# headers, hence the unity build; file-local names must differ within a module.
function(amorpha_configure target)
  set_target_properties(${target} PROPERTIES CXX_STANDARD 20 CXX_STANDARD_REQUIRED ON
                                             CUDA_STANDARD 20 CUDA_STANDARD_REQUIRED ON
                                             UNITY_BUILD ${AMORPHA_UNITY} UNITY_BUILD_BATCH_SIZE 0)
  target_compile_definitions(${target} PRIVATE AMORPHA_HAS_CUDA=$<BOOL:${AMORPHA_HAS_CUDA}>)

  if(AMORPHA_KERNELS MATCHES "^(avx2|portable)$")
    string(TOUPPER "AMORPHA_KERNELS_${AMORPHA_KERNELS}" only_copy)
    target_compile_definitions(${target} PRIVATE ${only_copy})
  elseif(NOT AMORPHA_KERNELS STREQUAL "all")
    message(FATAL_ERROR "AMORPHA_KERNELS is '${AMORPHA_KERNELS}', but must be all, avx2 or portable")
  endif()

  # Without contraction, every device rounds the same way; the code writes fma where it wants one.
  set(host -ffp-contract=off -fno-math-errno -Wall -Wextra -Wpedantic -Wshadow)
  set(cuda --fmad=false --extended-lambda --expt-relaxed-constexpr
           -Xcompiler=-ffp-contract=off,-Wall,-Wextra)
  if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
    list(APPEND host -Wno-restrict)  # It misfires on "text" + std::string.
  endif()
  if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND AMORPHA_UNITY)
    list(APPEND host -Wno-subobject-linkage)  # It takes the included .cpp files for headers.
  endif()
  if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
    list(APPEND host --param=ggc-min-heapsize=1048576)  # The compiler spends less on its own garbage.
  endif()
  if(AMORPHA_WERROR)
    list(APPEND host -Werror)
    list(APPEND cuda -Werror=all-warnings)
  endif()
  if(AMORPHA_SANITIZE)
    set(sanitizers -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all)
    list(APPEND host ${sanitizers} -fno-omit-frame-pointer -D_GLIBCXX_ASSERTIONS)
    target_link_options(${target} PUBLIC ${sanitizers})
  endif()
  if(AMORPHA_FUZZERS)
    list(APPEND host -fsanitize=fuzzer-no-link)
  endif()
  target_compile_options(${target} PRIVATE "$<$<COMPILE_LANGUAGE:CXX>:${host}>"
                                           "$<$<COMPILE_LANGUAGE:CUDA>:${cuda}>")
endfunction()

# For a target that only calls the library. An optimised build of it then takes a third less time.
function(amorpha_optimize_lightly target)
  target_compile_options(${target} PRIVATE "$<$<AND:$<COMPILE_LANGUAGE:CXX>,$<CONFIG:Release>>:-O1>"
    "$<$<COMPILE_LANG_AND_ID:CXX,GNU>:-Wno-maybe-uninitialized>")  # At this level it misfires.
endfunction()

# For a shared object. It keeps our static CUDA runtime apart from PyTorch's.
set(AMORPHA_SELF_CONTAINED LINKER:--exclude-libs,ALL LINKER:--as-needed)
