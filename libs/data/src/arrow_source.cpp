#include <arrow/array.h>
#include <arrow/array/util.h>
#include <arrow/chunked_array.h>
#include <arrow/compute/cast.h>
#include <arrow/io/file.h>
#include <arrow/ipc/reader.h>
#include <arrow/scalar.h>
#include <arrow/table.h>
#include <arrow/util/uri.h>
#include <parquet/arrow/reader.h>
#include <parquet/file_reader.h>
#include <parquet/metadata.h>

#include <algorithm>
#include <cmath>

#include "files.hpp"
#include "inlier/core/error.hpp"
#include "limits.hpp"
#include "source.hpp"
#include "text_columns.hpp"

namespace inlier::data {
namespace {

namespace fs = std::filesystem;
using ArrayPointer = std::shared_ptr<arrow::Array>;

// Where a column lies: a field, the members to descend through, and an element of a list.
struct Leaf {
  std::vector<int> path;
  int element = 0;
};

// Turns Arrow's faults into InputErrors that name a file.
struct Checked {
  std::string file;

  void operator()(const arrow::Status& status) const {
    if (status.ok()) return;
    throw InputError("{}: cannot read it: {:.200}. Export it again.", file,
                     status.message().substr(0, status.message().find('\n')));
  }
  template <class T>
  T operator()(arrow::Result<T> result) const {
    (*this)(result.status());
    return std::move(result).ValueUnsafe();
  }
};

// A Parquet file, or an IPC file or stream. In a `folder`, a level such as `tag=T1` is a column.
class ArrowFile {
 public:
  ArrowFile(const fs::path& path, const fs::path& folder) : checked_{path.string()} {
    const auto input = checked_(arrow::io::ReadableFile::Open(path.string()));
    const std::string magic = checked_(input->ReadAt(0, 4))->ToString();
    auto options = arrow::ipc::IpcReadOptions::Defaults();
    options.use_threads = false;
    std::shared_ptr<arrow::Schema> schema;
    if (magic == "PAR1") {
      parquet_ = checked_(parquet::arrow::OpenFile(input, arrow::default_memory_pool()));
      checked_(parquet_->GetSchema(&schema));
      rows_ = parquet_->parquet_reader()->metadata()->num_rows();
    } else if (magic == "ARRO") {
      ipc_ = checked_(arrow::ipc::RecordBatchFileReader::Open(input, options));
      schema = ipc_->schema();
      rows_ = checked_(ipc_->CountRows());
    } else {
      checked_(input->Seek(0));
      const auto stream = checked_(arrow::ipc::RecordBatchStreamReader::Open(input, options));
      table_ = checked_(stream->ToTable());
      schema = table_->schema();
      rows_ = table_->num_rows();
    }
    fields_ = schema->fields();
    for (const fs::path& level : path.lexically_relative(folder).parent_path()) {
      const std::string text = level.string();
      const auto equals = text.find('=');
      if (equals == std::string::npos) continue;
      fields_.push_back(arrow::field(text.substr(0, equals), arrow::utf8()));
      partitions_.push_back(arrow::util::UriUnescape(text.substr(equals + 1)));
    }
  }

  [[nodiscard]] const arrow::FieldVector& fields() const { return fields_; }
  [[nodiscard]] std::int64_t rows() const { return rows_; }

  // The values at `path`, in chunks. If `first_only`, they may end after the first group of rows.
  arrow::ArrayVector read(const std::vector<int>& path, bool first_only = false) {
    const auto partition = path.front() - (std::ssize(fields_) - std::ssize(partitions_));
    if (partition >= 0) {
      return {checked_(MakeArrayFromScalar(arrow::StringScalar(partitions_[partition]), rows_))};
    }
    std::shared_ptr<arrow::ChunkedArray> field;
    if (!parquet_) {
      if (!table_) table_ = checked_(ipc_->ToTable());
      field = table_->column(path.front());
    } else if (first_only && parquet_->num_row_groups() > 0) {
      checked_(parquet_->RowGroup(0)->Column(path.front())->Read(&field));
    } else {
      checked_(parquet_->ReadColumn(path.front(), &field));
    }
    checked_(field->ValidateFull());
    if (!first_only && field->length() != rows_) {
      checked_(arrow::Status::Invalid("columns differ in length"));
    }
    arrow::ArrayVector chunks = field->chunks();
    for (ArrayPointer& chunk : chunks) {
      for (const int member : std::span(path).subspan(1)) {
        chunk = checked_(static_cast<const arrow::StructArray&>(*chunk).GetFlattenedField(member));
      }
    }
    return chunks;
  }

 private:
  Checked checked_;
  std::unique_ptr<parquet::arrow::FileReader> parquet_;
  std::shared_ptr<arrow::ipc::RecordBatchFileReader> ipc_;
  std::shared_ptr<arrow::Table> table_;
  arrow::FieldVector fields_;
  std::vector<std::string> partitions_;  // The values of the last fields.
  std::int64_t rows_ = 0;
};

bool is_number(const arrow::DataType& type) {
  return arrow::is_numeric(type.id()) || arrow::is_decimal(type.id()) ||
         type.id() == arrow::Type::BOOL;
}

bool is_list_of_numbers(const arrow::DataType& type) {
  return arrow::is_list(type.id()) && is_number(*type.field(0)->type());
}

// Calls `use` with a list of any of Arrow's three kinds.
template <class Use>
void with_list(const arrow::Array& array, Use use) {
  if (array.type_id() == arrow::Type::LIST) {
    use(static_cast<const arrow::ListArray&>(array));
  } else if (array.type_id() == arrow::Type::LARGE_LIST) {
    use(static_cast<const arrow::LargeListArray&>(array));
  } else {
    use(static_cast<const arrow::FixedSizeListArray&>(array));
  }
}

// The longest of the first lists at `path`.
std::int64_t list_width(ArrowFile& file, const arrow::DataType& type,
                        const std::vector<int>& path) {
  if (const auto* fixed = dynamic_cast<const arrow::FixedSizeListType*>(&type)) {
    return fixed->list_size();
  }
  std::int64_t width = 0;
  for (const ArrayPointer& chunk : file.read(path, /*first_only=*/true)) {
    with_list(*chunk, [&](const auto& list) {
      for (std::int64_t row = 0; row < list.length(); ++row) {
        width = std::max<std::int64_t>(width, list.value_length(row));
      }
    });
  }
  return width;
}

Content content_of(const arrow::DataType& type) {
  const arrow::Type::type id = type.id();
  if (id == arrow::Type::TIMESTAMP) return Content::stamps;
  if (id == arrow::Type::DATE32 || id == arrow::Type::DATE64) return Content::dates;
  if (arrow::is_temporal(id) || id == arrow::Type::DURATION) return Content::clocks;
  if (is_number(type)) return Content::numbers;
  const bool text = arrow::is_string(id) || id == arrow::Type::STRING_VIEW;
  return text || id == arrow::Type::DICTIONARY ? Content::words : Content::nothing;
}

void list_leaves(ArrowFile& file, const arrow::FieldVector& fields, const std::string& prefix,
                 const std::vector<int>& parent, Source& source, std::vector<Leaf>& leaves) {
  for (int i = 0; i < std::ssize(fields); ++i) {
    const arrow::DataType& type = *fields[i]->type();
    const std::string name = prefix + fields[i]->name();
    std::vector<int> path = parent;
    path.push_back(i);
    if (type.id() == arrow::Type::STRUCT) {
      list_leaves(file, type.fields(), name + "_", path, source, leaves);
      continue;
    }
    const bool list = is_list_of_numbers(type);
    const std::int64_t width = list ? list_width(file, type, path) : 1;
    // A list too long for columns, such as a picture, must not keep the others from being read.
    if (list && std::ssize(leaves) + width > kMostColumns - std::ssize(fields)) continue;
    require_within(source.file, std::ssize(leaves) + width, "columns", kMostColumns);
    for (int element = 0; element < width; ++element) {
      source.header.push_back(list ? fmt::format("{}_{}", name, element) : name);
      source.contents.push_back(list ? Content::numbers : content_of(type));
      leaves.push_back({path, element});
    }
  }
}

// Seconds in one tick of a timestamp or a duration; 0 for other types.
double tick_of(const arrow::DataType& type) {
  const auto tick = [](arrow::TimeUnit::type unit) {
    return std::pow(1e-3, static_cast<int>(unit));
  };
  if (type.id() == arrow::Type::TIMESTAMP) {
    return tick(static_cast<const arrow::TimestampType&>(type).unit());
  }
  if (type.id() != arrow::Type::DURATION) return 0;
  return tick(static_cast<const arrow::DurationType&>(type).unit());
}

Basis basis_of(const arrow::DataType& type) {
  if (const auto* stamp = dynamic_cast<const arrow::TimestampType*>(&type)) {
    return stamp->timezone().empty() ? Basis::local : Basis::utc;
  }
  return tick_of(type) > 0 ? Basis::elapsed : Basis::number;
}

// Reads the columns of a table in parts. Neighbouring elements of a list share its conversion.
class LeafReader {
 public:
  LeafReader(const std::vector<fs::path>& parts, const fs::path& whole)
      : parts_(parts), whole_(whole), checked_{whole.string()}, first_(parts.front(), whole) {
    for_each_part([&](const ArrowFile& part) { rows_ += part.rows(); });
  }

  [[nodiscard]] std::int64_t rows() const { return rows_; }

  Column read(const Leaf& leaf, Kind kind, std::optional<Mark> decimal, const std::string& place,
              std::vector<std::string>& notes) {
    if (leaf.path != path_) load(leaf.path);
    if (chunks_.empty()) return {};
    const arrow::DataType& type = *chunks_.front()->type();
    // A label may be too long a number for a float64.
    const bool number = is_number(type) && kind != Kind::label;
    if (kind != Kind::name && (number || is_list_of_numbers(type) || tick_of(type) > 0)) {
      return numbers(leaf, kind);
    }
    TextColumn text(kind);
    for (const ArrayPointer& chunk : chunks_) {
      const ArrayPointer cells = cast(*chunk, arrow::large_utf8());
      for (const auto cell : static_cast<const arrow::LargeStringArray&>(*cells)) {
        text.add(cell.value_or(""));
      }
    }
    return std::move(text).finish(decimal, place, notes);
  }

 private:
  // Only one further part is open at a time, as a folder may have thousands.
  template <class Use>
  void for_each_part(Use use) {
    use(first_);
    for (const fs::path& path : std::span(parts_).subspan(1)) {
      ArrowFile part(path, whole_);
      if (!arrow::Schema(part.fields()).Equals(arrow::Schema(first_.fields()))) {
        throw InputError("{}: its columns differ from those of {}. Name the files one by one.",
                         path.string(), parts_.front().string());
      }
      use(part);
    }
  }

  [[nodiscard]] ArrayPointer cast(const arrow::Array& array,
                                  const std::shared_ptr<arrow::DataType>& type) const {
    return checked_(arrow::compute::Cast(array, type, arrow::compute::CastOptions::Unsafe()));
  }

  void load(const std::vector<int>& path) {
    path_ = path;
    chunks_.clear();
    for_each_part(
        [&](ArrowFile& part) { std::ranges::move(part.read(path), std::back_inserter(chunks_)); });
    doubles_.assign(chunks_.size(), nullptr);
  }

  Column numbers(const Leaf& leaf, Kind kind) {
    const arrow::DataType& type = *chunks_.front()->type();
    const double tick = tick_of(type);
    const double missing = kind == Kind::flag ? 0 : NAN;
    Column column{.basis = basis_of(type)};
    column.values.reserve(rows_);
    for (std::size_t i = 0; i < chunks_.size(); ++i) {
      const auto append = [&](const ArrayPointer& flat, auto place_of) {
        if (!doubles_[i]) doubles_[i] = cast(*flat, arrow::float64());
        const auto& values = static_cast<const arrow::DoubleArray&>(*doubles_[i]);
        for (std::int64_t row = 0; row < chunks_[i]->length(); ++row) {
          const std::int64_t at = place_of(row);
          const bool valid = at >= 0 && chunks_[i]->IsValid(row) && values.IsValid(at);
          column.values.push_back(valid ? values.Value(at) * (tick > 0 ? tick : 1) : missing);
        }
      };
      if (!is_list_of_numbers(type)) {
        append(tick > 0 ? cast(*chunks_[i], arrow::int64()) : chunks_[i], std::identity());
        continue;
      }
      with_list(*chunks_[i], [&](const auto& list) {
        append(list.values(), [&](std::int64_t row) -> std::int64_t {
          return leaf.element < list.value_length(row) ? list.value_offset(row) + leaf.element : -1;
        });
      });
    }
    return column;
  }

  const std::vector<fs::path>& parts_;
  fs::path whole_;
  Checked checked_;
  ArrowFile first_;
  std::int64_t rows_ = 0;
  std::vector<int> path_;
  arrow::ArrayVector chunks_;
  arrow::ArrayVector doubles_;
};

}  // namespace

Source open_arrow(const fs::path& path, const DataOptions& options) {
  const std::vector<fs::path> parts =
      fs::is_directory(path) ? parquet_parts(path) : std::vector{path};
  Source source{.file = path.string(), .unordered = parts.size() > 1};
  std::vector<Leaf> leaves;
  ArrowFile first(parts.front(), path);
  list_leaves(first, first.fields(), "", {}, source, leaves);
  const std::optional<Mark> decimal = decimal_mark({}, options.decimal);
  source.read = [source, parts, leaves, decimal](std::span<const Request> requests) {
    LeafReader reader(parts, source.file);
    require_room(source.file, reader.rows(), std::ssize(requests));
    Cells cells;
    for (const auto& [column, kind] : requests) {
      const std::string place = source.file + ", " + source.describe(column);
      cells.columns.push_back(reader.read(leaves[column], kind, decimal, place, cells.notes));
    }
    cells.flaws.resize(requests.empty() ? 0 : reader.rows());
    return cells;
  };
  return source;
}

}  // namespace inlier::data
