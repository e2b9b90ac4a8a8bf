#pragma once

#include "frameworks/io/data_file.hpp"

/// The readers behind DataFile::open, one source file each.
namespace fieldwalk::io {

std::unique_ptr<DataFile> open_table(const std::filesystem::path& path);
std::unique_ptr<DataFile> open_json(const std::filesystem::path& path);
std::unique_ptr<DataFile> open_npy(const std::filesystem::path& path);
std::unique_ptr<DataFile> open_npz(const std::filesystem::path& path);
std::unique_ptr<DataFile> open_hdf5(const std::filesystem::path& path);
std::unique_ptr<DataFile> open_tiff(const std::filesystem::path& path);
std::unique_ptr<DataFile> open_matrix_market(const std::filesystem::path& path);
std::unique_ptr<DataFile> open_png(const std::filesystem::path& path);
std::unique_ptr<DataFile> open_audio(const std::filesystem::path& path);

/// `pixels` has its channels along the last axis.
std::unique_ptr<DataFile> open_picture(const std::filesystem::path& path, const Array& pixels);

}  // namespace fieldwalk::io
