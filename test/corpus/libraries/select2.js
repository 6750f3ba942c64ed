import jQuery from "jquery";
import install from "select2";
import "select2/dist/css/select2.css";

install(window, jQuery);
window.$ = jQuery;
