# Writes OUTPUT, a C++ file in which FUNCTION returns the text of FILES, named relative to ROOT.
set(entries "")
foreach(file ${FILES})
  file(READ ${file} text)
  file(RELATIVE_PATH name ${ROOT} ${file})
  string(APPEND entries "{\"${name}\", R\"embedded(${text})embedded\"sv},\n")
endforeach()
list(LENGTH FILES count)
file(WRITE ${OUTPUT} "#include <array>
#include \"kernels/embedded.hpp\"
using namespace std::literals;
namespace fieldwalk {
std::span<const EmbeddedFile> ${FUNCTION}() {
static constexpr std::array<EmbeddedFile, ${count}> files{{
${entries}}};
return files;
}
}
")
