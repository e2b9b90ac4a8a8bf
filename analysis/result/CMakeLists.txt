find_package(pugixml REQUIRED)
fieldwalk_library(result_analysis PUBLIC fieldwalk::chain_analysis fieldwalk::field_analysis
                  fieldwalk::table_analysis fieldwalk::image PRIVATE pugixml::pugixml)
