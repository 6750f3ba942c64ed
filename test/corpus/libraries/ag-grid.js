import { AllCommunityModule, createGrid, ModuleRegistry } from "ag-grid-community";

ModuleRegistry.registerModules([AllCommunityModule]);

window.showGrid = (options) => {
  const box = document.body.appendChild(document.createElement("div"));
  box.style.cssText = "width:800px;height:300px";
  let drawn = false;
  window.ready = () => drawn;
  createGrid(box, {
    animateRows: false,
    suppressAnimationFrame: true,
    onFirstDataRendered: () => (drawn = true),
    ...options,
  });
};
