# Writes OUTPUT, a C++ file in which FUNCTION returns the text of FILES, named relative to ROOT.
set(entries "")
foreach(file ${FILES})
  file(READ ${file} text)
  file(RELATIVE_PATH name ${ROOT} ${file})
  string(APPEND entries "{\"${name}\", R\"embedded(${text})embedded\"sv},\n")
endforeach()
file(WRITE ${OUTPUT} "#include \"kernels/embedded.hpp\"
using namespace std::literals;
namespace fieldwalk {
std::span<const EmbeddedFile> ${FUNCTION}() {
static constexpr EmbeddedFile files[] = {
${entries}};
return files;
}
}
")
