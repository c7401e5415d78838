#pragma once

#include <string_view>

namespace inlier::report {

constexpr std::string_view kStylesheet = R"css(
*{box-sizing:border-box}
body{margin:0;background:#fff;color:#1f2933;font:15px/1.5 system-ui,"Segoe UI",Roboto,Helvetica,
  Arial,sans-serif;print-color-adjust:exact}
main{max-width:1128px;margin:auto;padding:32px 32px 64px;overflow-wrap:anywhere}
h1{font-size:28px;line-height:1.2;margin:0}
h2{font-size:20px;margin:40px 0 8px;padding-top:20px;border-top:1px solid #dde3e9;break-after:avoid}
p,ul{max-width:960px;margin:8px 0}
ul{padding-left:20px}
.subtitle{color:#52606d;margin:4px 0 20px;max-width:none}
.verdict{margin:20px 0;padding:16px 20px;border-radius:8px;border-left:6px solid var(--tone);
  background:var(--tint)}
.verdict h2{margin:0;padding:0;border:0;font-size:22px;color:var(--tone)}
.verdict p{margin:2px 0 0;max-width:none}
.verdict ul{list-style:none;padding:0;margin:10px 0 0;max-width:none}
.verdict li{display:grid;grid-template-columns:24px 1fr;margin-top:4px}
.verdict b{color:var(--tone)}
.ok{--tone:#00704f;--tint:#e9f6f1}
.caution{--tone:#8f5f00;--tint:#fdf5e1}
.do-not-deploy{--tone:#b03a00;--tint:#fceee6}
.headlines{display:grid;grid-template-columns:repeat(auto-fit,minmax(180px,1fr));gap:12px;
  margin:16px 0}
.headlines div{border:1px solid #dde3e9;border-radius:8px;padding:12px 16px}
.headlines b{display:block;font-size:26px;line-height:1.3;font-weight:600}
.headlines span,.headlines small{display:block;color:#52606d;font-size:13px}
.table{overflow-x:auto;margin:12px 0}
table{border-collapse:collapse;min-width:50%;font-size:14px;font-variant-numeric:tabular-nums}
th,td{padding:6px 14px;text-align:left;vertical-align:top;border-bottom:1px solid #e8ecf0;
  overflow-wrap:break-word;max-width:560px}
th{color:#52606d;font-size:13px;font-weight:600;border-color:#b8c2cc;vertical-align:bottom}
tr>:first-child{padding-left:0}
.number{text-align:right}
td.number{white-space:nowrap}
.figures{display:grid;grid-template-columns:repeat(var(--columns),minmax(0,1fr));gap:20px 24px;
  margin:16px 0}
figure{margin:0;break-inside:avoid}
h3{font-size:14px;font-weight:600;margin:0 0 2px}
figcaption{color:#52606d;font-size:13px;margin-top:4px}
svg{fill:none;stroke-linecap:round;stroke-linejoin:round}
.chart{display:block;width:100%}
.chart text{fill:#52606d;font-size:11px;text-anchor:middle}
.chart .y{text-anchor:end}
.chart .name{fill:#1f2933;font-size:12px}
.chart rect{stroke:#b8c2cc}
.rules{stroke:#edf0f3}
.cells path{vector-effect:non-scaling-stroke;shape-rendering:crispEdges}
.legend{display:flex;flex-wrap:wrap;justify-content:center;gap:2px 16px;margin-top:4px;
  font-size:12px}
.legend svg{margin-right:6px;vertical-align:-2px}
details{margin:16px 0}
summary{cursor:pointer;color:#0072b2}
pre{background:#f5f7f9;border-radius:8px;padding:16px;font-size:13px;white-space:pre-wrap}
@media screen and (max-width:720px){main{padding:16px}th,td{padding:6px}
  .figures{grid-template-columns:minmax(0,1fr)}}
)css";

}  // namespace inlier::report
