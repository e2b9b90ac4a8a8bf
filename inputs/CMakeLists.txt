find_package(tomlplusplus REQUIRED)

fieldwalk_library(inputs PUBLIC fieldwalk::formula fieldwalk::io PRIVATE tomlplusplus::tomlplusplus)
fieldwalk_embed(fieldwalk_inputs example_files decks/*)
