# A version manager's `python3` is a script, which takes longer to find the interpreter than most tests take to run.
find_package(Python3 3.10 COMPONENTS Interpreter)
if(Python3_FOUND)
  execute_process(COMMAND ${Python3_EXECUTABLE} -c "import sys; print(sys.executable, end='')"
                  OUTPUT_VARIABLE Python3_EXECUTABLE)
endif()

# Each folder with a CMakeLists.txt registers its own tests.
file(GLOB suites CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(suite IN LISTS suites)
  get_filename_component(folder ${suite} DIRECTORY)
  add_subdirectory(${folder})
endforeach()
