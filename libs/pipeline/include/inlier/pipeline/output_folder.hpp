#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace inlier {

/// The version of a run folder's layout.
inline constexpr int kFolderFormat = 2;

/// A folder of results, locked while this lives. It knows which of its files are ours, and never
/// overwrites another. An earlier, different result is first copied to `earlier/N/`.
class OutputFolder {
 public:
  using Note = std::function<void(const std::string&)>;

  /// `names` are the files and folders that may be written, and `key` stands for all that decides
  /// their contents. Throws InputError if one is someone else's, or the folder is in use. It also
  /// does where the result would take the place of another that has the file `spared`.
  OutputFolder(std::filesystem::path path, const std::vector<std::string>& names, std::string key,
               Note note, const std::string& spared = "");

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  [[nodiscard]] std::filesystem::path checkpoints() const { return path_ / "checkpoints"; }

  /// Whether it holds a finished result for this key that includes the file `name`.
  [[nodiscard]] bool has_finished(const std::string& name) const;

  /// Writes a finished result, and removes the files of an earlier one that it has no use for.
  /// It is all or nothing: what a kill leaves half done is completed when the folder is next
  /// opened.
  void publish(const std::map<std::string, std::string>& files);

  /// Throws InputError unless `path` holds one whole result that this release can read.
  static void require_run(const std::filesystem::path& path);

 private:
  class Lock {
   public:
    explicit Lock(const std::filesystem::path& folder);
    ~Lock();
    Lock(const Lock&) = delete;
    Lock& operator=(const Lock&) = delete;

   private:
    int handle_;
  };

  struct Ledger {
    std::string key;
    bool finished = false;
    /// What is ours, with the fingerprint of each published file.
    std::map<std::string, std::string> files;
  };
  static Ledger read_ledger(const std::filesystem::path& path);
  static void write_ledger(const Ledger& ledger, const std::filesystem::path& path);
  [[nodiscard]] bool was_edited() const;
  [[nodiscard]] bool has_other_weights(const std::map<std::string, std::string>& files) const;
  /// Curves are written as training goes, so by its end they are no longer the earlier result's.
  enum class Curves : bool { left_out, included };
  void keep_earlier_result(Curves curves) const;
  void install_next_result();

  std::filesystem::path path_;
  Note note_;
  Lock lock_;
  Ledger ledger_;
};

}  // namespace inlier
